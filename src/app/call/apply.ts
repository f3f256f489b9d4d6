// Every change of a run, from every front end, passes through here.

import { TgpError } from "../../run/errors.ts";
import type { Actor } from "../../run/events.ts";
import { type RunState, waitsForPerson } from "../../run/state.ts";
import { type Command, decide } from "../../run/steps/decide.ts";
import type { Inputs } from "../../run/steps/decision.ts";
import { worktreeId } from "../../store/local.ts";
import { type StoredRun, type Update, updateRun } from "../../store/runs.ts";
import { isKnownUnshared } from "../../store/shortcuts.ts";
import { randomId } from "../../system/fast/ids.ts";
import { matchGlobs } from "../../system/globs.ts";
import { capture, filesOf } from "../../worktree/capture.ts";
import { worktreeOf } from "../../worktree/current-run.ts";
import type { Context } from "./context.ts";
import type { Link } from "./sharing.ts";

export interface ApplyOptions {
  /** By default, the caller as an agent. */
  actor?: Actor;
  /** Further files for the commit. */
  files?: () => Record<string, string>;
  /** The caller is polling, so the remote of a shared run is asked less often. */
  watching?: boolean;
}

const REMOTE_RACES = 8;

/** `command` may be made from the state; it is then made again if another writer gets there first. */
export async function applyCommand(
  context: Context,
  run: StoredRun,
  command: Command | ((state: RunState) => Command | Promise<Command>),
  { actor, files, watching }: ApplyOptions = {},
): Promise<Update> {
  const link = await linkIfShared(context, run.state);
  let known = link ? await link.fetch(run, watching) : run;
  for (let tries = 1; ; tries++) {
    let before = known.state;
    const update = await updateRun(context.repo, known, async (state) => {
      before = state;
      const made = typeof command === "function" ? await command(state) : command;
      return { events: decide(state, made, inputsFor(context, actor)), files: files?.() };
    });
    if (update.events.length === 0) return update;
    if (!link || (await link.push(update))) {
      if (needsNotice(update.state)) (await import("./notices.ts")).announce(context, before, update);
      return update;
    }
    // Another clone pushed first, and its history stands. The command is decided again on that.
    if (tries === REMOTE_RACES) {
      throw new TgpError(
        "REMOTE_FAILED",
        "Other clones kept changing the run.",
        "This call did not count. Call again.",
      );
    }
    context.warnings.push("Another clone changed the run during this call, so the call was decided again on that.");
    known = await link.afterLostRace(tries);
  }
}

/** A run that is known not to be shared costs no git process here, and loads no code. */
export async function linkIfShared(context: Context, state: RunState): Promise<Link | undefined> {
  return isKnownUnshared(context.repo, state.id) ? undefined : (await import("./sharing.ts")).linkOf(context, state);
}

/** Only then can there be anything to tell a person. */
function needsNotice({ status, tasks }: RunState): boolean {
  return status === "done" || tasks.some(waitsForPerson);
}

export function inputsFor(context: Context, actor: Actor = { kind: "agent", name: context.worker.id }): Inputs {
  const worktree = worktreeId(context.repo);
  return {
    now: Date.now(),
    newId: () => randomId(12),
    actor,
    worktree,
    spent: context.spent,
    match: matchGlobs,
    capture: (state) => {
      const home = state.scope === null ? undefined : worktreeOf(context.repo, state);
      if (!home) return undefined;
      const last = context.lastSnapshot;
      const taken = capture(home, state, undefined, last?.run === state.id ? last.taken : undefined);
      context.lastSnapshot = { run: state.id, taken };
      return taken.mark;
    },
    files: (state) => {
      const home = state.scope === null ? undefined : worktreeOf(context.repo, state);
      return state.scope === null ? [] : home && filesOf(home, state);
    },
  };
}
