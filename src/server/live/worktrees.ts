// One server serves all the worktrees of a repository, and acts on each run where its files are.

import { existsSync } from "node:fs";
import { type Caller, type Context, openContext } from "../../app/call/context.ts";
import type { RunState } from "../../run/state.ts";
import { worktreeId } from "../../store/local.ts";
import { worktreeOf } from "../../worktree/current-run.ts";

export class Worktrees {
  readonly own: Context;
  private readonly found = new Map<string, Context>();

  constructor(private readonly caller: Caller) {
    this.own = openContext(caller).context;
  }

  /** The server's own worktree stands in where the run's is in another clone. */
  contextOf(state: RunState): Context {
    const { worktree } = state;
    if (worktree === null || worktree === worktreeId(this.own.repo)) return this.own;
    const known = this.found.get(worktree);
    const context =
      known && existsSync(known.repo.root)
        ? known
        : { ...this.own, repo: worktreeOf(this.own.repo, state) ?? this.own.repo };
    this.found.set(worktree, context);
    return context;
  }

  /** `tgp run` takes the folder that it is called in for the user's checkout, which a branch's worktree is not. */
  driverFor(state: RunState): Caller {
    return this.callerFor(state.branch ? undefined : state);
  }

  callerFor(state?: RunState): Caller {
    return { ...this.caller, cwd: (state ? this.contextOf(state) : this.own).repo.root };
  }
}
