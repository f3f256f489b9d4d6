import { resolve } from "node:path";
import { valuesOf } from "../../evaluation/placeholder-values.ts";
import { definitionOf } from "../../run/rules/task-gates.ts";
import { isBlocked, type RunState, type TaskState } from "../../run/state.ts";
import { oneLine } from "../../run/text.ts";
import type { Update } from "../../store/runs.ts";
import { startDetached } from "../../system/background.ts";
import { packagePath } from "../../system/build.ts";
import { type Env, tempFolder, tgpHome } from "../../system/environment.ts";
import type { Notice } from "../../system/notifier.ts";
import { readSettings } from "../../system/settings.ts";
import { fillText } from "../../workflow/fill/placeholders.ts";
import { canvasOf } from "./canvas-url.ts";
import type { Context } from "./context.ts";

const DEFAULTS = { approval: true, failed: true, done: false };
type Kind = keyof typeof DEFAULTS;

/** It never waits and never throws: a process of its own shows each notice and logs how that went. */
export function announce(context: Context, before: RunState, { state, events }: Update): void {
  const wanted = wantedKinds(context.env);
  const send = (kind: Kind, what: string, task?: TaskState): void => {
    if (!wanted.includes(kind)) return;
    try {
      const title = oneLine(state.title, 100) || state.id;
      const subject = task
        ? oneLine(
            fillText(definitionOf(state, task).title, valuesOf(context, state, state, { item: task.item?.value })),
            150,
          )
        : "The run";
      const { canvasUrl, canvasCommand } = canvasOf(context, state.id);
      startNotifier({ kind, title, body: `${subject} ${what}`, url: canvasUrl, command: canvasCommand }, context.env);
    } catch {
      // The change is recorded, and that is what the caller must hear.
    }
  };
  for (const task of state.tasks) {
    const isAsked = events.some((event) => event.type === "awaiting_approval" && event.task === task.id);
    if (isAsked) send("approval", "needs your approval", task);
  }
  const failed = state.tasks.find(({ status }) => status === "failed");
  if (isBlocked(state) && !isBlocked(before)) send("failed", "failed, and the run is blocked", failed);
  if (events.some(({ type }) => type === "run_completed")) send("done", "is complete");
}

/** The events that this person's settings ask to hear of. */
export function wantedKinds(env: Env): string[] {
  if (/^(0|false|off|no)$/i.test(env.TGP_NOTIFY?.trim() ?? "")) return [];
  const { notify } = readSettings(env);
  if (notify === false) return [];
  const chosen = { ...DEFAULTS, ...(typeof notify === "object" ? notify : {}) };
  return Object.entries(chosen).flatMap(([kind, isOn]) => (isOn && kind in DEFAULTS ? [kind] : []));
}

function startNotifier({ kind, title, body, url, command = "" }: Notice, env: Env): void {
  const args = [packagePath("bin", "tgp.js"), "notify", kind, title, body, url, command];
  const home = { TGP_HOME: resolve(tgpHome(env)) };
  // Not in the worktree, which Windows could not delete while a notifier hangs.
  startDetached(process.execPath, args, { cwd: tempFolder(), env: { ...env, ...home } });
}
