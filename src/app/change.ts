// Every change of a run, from every front end, passes through here.
import { type Command, decide } from "../run/decide.ts";
import type { Inputs } from "../run/decision.ts";
import type { Actor } from "../run/events.ts";
import { isAtHome } from "../run/leases.ts";
import type { RunState } from "../run/state.ts";
import { worktreeId } from "../store/local.ts";
import { type StoredRun, type Update, updateRun } from "../store/runs.ts";
import { matchGlobs } from "../system/globs.ts";
import { randomId } from "../system/ids.ts";
import type { Context } from "./context.ts";
import { look } from "./look.ts";

export interface ChangeOptions {
  /** By default, the caller as an agent. */
  actor?: Actor;
  /** Further files for the commit. */
  files?: () => Record<string, string>;
}

/** `command` may be made from the state; it is then made again if another writer gets there first. */
export function change(
  context: Context,
  run: StoredRun,
  command: Command | ((state: RunState) => Command | Promise<Command>),
  { actor, files }: ChangeOptions = {},
): Promise<Update> {
  return updateRun(context.repo, run, async (state) => {
    const made = typeof command === "function" ? await command(state) : command;
    return { events: decide(state, made, inputsFor(context, actor)), files: files?.() };
  });
}

export function inputsFor(context: Context, actor: Actor = { kind: "agent", name: context.worker.id }): Inputs {
  const worktree = worktreeId(context.repo);
  return {
    now: Date.now(),
    newId: () => randomId(12),
    actor,
    worktree,
    match: matchGlobs,
    look: (state) => (state.scope !== null && isAtHome(state, worktree) ? look(context.repo, state).mark : undefined),
  };
}
