// From a conversation's last call to the run that it works.
import { existsSync } from "node:fs";
import { type Context, openContext } from "../../app/call/context.ts";
import { TgpError } from "../../run/errors.ts";
import type { RunState } from "../../run/state.ts";
import { toolSyntax } from "../../run/views/tool-syntax.ts";
import { worktreeRuns } from "../../store/local.ts";
import { findRun } from "../../store/runs.ts";
import type { Env } from "../../system/environment.ts";
import { runsHere } from "../../worktree/current-run.ts";
import type { ConversationNote } from "./conversations.ts";

export interface Work {
  context: Context;
  state: RunState;
}

/** The hook runs before the call, and the user may take a while to allow it. */
const START_DELAY_MS = 10 * 60 * 1000;

/** `cwd` stands in for a folder that only the agent's shell could work out, as in `cd "$dir"`. */
export async function workOf(conversation: ConversationNote, cwd: string, env: Env): Promise<Work | undefined> {
  const { folder, worker, via, run, at } = conversation;
  try {
    const { context } = openContext({
      cwd: existsSync(folder) ? folder : cwd,
      env,
      worker,
      syntax: via === "tools" ? toolSyntax : undefined,
    });
    const name = run ?? worktreeRuns(context.repo)?.[0] ?? (await runsHere(context.repo))[0]?.state.id;
    const state = name === undefined ? undefined : (await findRun(context.repo, name)).state;
    // A call that named no run cannot have meant one that began long after it.
    return state && (run || Date.parse(state.created_at) < at + START_DELAY_MS) ? { context, state } : undefined;
  } catch (error) {
    if (error instanceof TgpError) return undefined;
    throw error;
  }
}
