// One server serves all the worktrees of a repository, and acts on each run where its files are.

import { existsSync } from "node:fs";
import { type Caller, type Context, openContext } from "../app/context.ts";
import { orError, TgpError } from "../run/errors.ts";
import type { RunState } from "../run/state.ts";
import { worktreeId } from "../store/local.ts";

export class Worktrees {
  readonly own: Context;
  private readonly caller: Caller;
  private readonly found = new Map<string, Context>();

  constructor(caller: Caller) {
    this.caller = caller;
    this.own = openContext(caller).context;
  }

  /** The server's own worktree stands in where the run's is in another clone. */
  contextOf({ worktree }: RunState): Context {
    if (worktree === null || worktree === worktreeId(this.own.repo)) return this.own;
    const known = this.found.get(worktree);
    const context = known && existsSync(known.repo.root) ? known : (this.search(worktree) ?? this.own);
    this.found.set(worktree, context);
    return context;
  }

  callerFor(state?: RunState): Caller {
    return { ...this.caller, cwd: (state ? this.contextOf(state) : this.own).repo.root };
  }

  private search(id: string): Context | undefined {
    for (const line of this.own.repo.text(["worktree", "list", "--porcelain", "-z"]).split("\0")) {
      if (!line.startsWith("worktree ")) continue;
      const context = orError(() => openContext({ ...this.caller, cwd: line.slice("worktree ".length) }).context);
      if (!(context instanceof TgpError) && worktreeId(context.repo) === id) return context;
    }
    return undefined;
  }
}
