// Which folder a call means. A server stays where it was started, while its agent may move to a linked worktree.
import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import type { CommandSpec } from "../app/table/commands.ts";
import { TgpError } from "../run/errors.ts";
import type { Env } from "../system/environment.ts";

export class Folders {
  /** By run, the most recently worked last. */
  private readonly worked = new Map<string, string>();

  constructor(private readonly home: string) {}

  remember(runId: string, folder: string): void {
    this.worked.delete(runId);
    this.worked.set(runId, folder);
  }

  async choose(env: Env, spec: CommandSpec, run: string | undefined, given: string | undefined): Promise<string> {
    if (given !== undefined) return resolve(this.home, given);
    const concernsRun = "run_id" in spec.fields;
    const known = concernsRun && [...this.worked].findLast(([id]) => id.startsWith(run ?? ""))?.[1];
    if (known && existsSync(known)) return known;
    if (spec.tool === "writes") await this.assertUnambiguous(env, concernsRun, run);
    return this.home;
  }

  /** A guess would tie the run to the main checkout, and its gates would judge files that the agent never touched. */
  private async assertUnambiguous(env: Env, concernsRun: boolean, run: string | undefined): Promise<void> {
    const { discover } = await import("../git/repository.ts");
    const { repo } = discover(this.home, env);
    if (repo.gitDir !== repo.commonDir || !existsSync(join(repo.commonDir, "worktrees"))) return;
    const { listWorktrees } = await import("../git/status.ts");
    if (listWorktrees(repo).filter(({ isGone }) => !isGone).length < 2) return;
    if (concernsRun) {
      const { openRun } = await import("../app/call/open-run.ts");
      const { isAtHome } = await import("../run/steps/leases.ts");
      const { worktreeId } = await import("../store/local.ts");
      const opened = await openRun({ cwd: this.home, env }, run).catch((error) => {
        // With no id, the agent's run may be the current one of another worktree.
        if (run !== undefined) throw error;
      });
      if (opened && isAtHome(opened.run.state, worktreeId(repo))) return;
    }
    throw new TgpError(
      "WRONG_WORKTREE",
      "This repository has several worktrees, and the call does not say which one you work in.",
      "Call again, with the absolute path of your working folder as cwd.",
    );
  }
}
