// Runs a project's commands in a copy of its worktree, so that not even a linter that fixes can change the user's files.

import { writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Context } from "../../app/call/context.ts";
import { progressOf } from "../../app/call/progress.ts";
import { tryInCopy } from "../../crosscheck/index.ts";
import { pendingInstall } from "../../detect/node.ts";
import { ProjectFiles } from "../../detect/project-files.ts";
import { REPOSITORY_VARIABLES, type Repository } from "../../git/repository.ts";
import { snapshot } from "../../git/snapshot.ts";
import { resolveCommit } from "../../git/trunk.ts";
import { TgpError } from "../../run/errors.ts";
import { elapsed } from "../../system/clock.ts";
import { without } from "../../system/environment.ts";
import { withTempFolder } from "../../system/temp-folder.ts";
import { judgeLint, judgeTests } from "./judge-trial.ts";
import { type Kind, readTrials, type Tried, works } from "./tried.ts";

export type Attempt = (kind: Kind, command: string) => Promise<Tried>;

/** For the tests together, and as long again for the lint commands. */
const PATIENCE_S = 45;

export function withTrial<Result>(
  context: Context,
  junit: string[] | undefined,
  use: (attempt: Attempt) => Promise<Result>,
): Promise<Result> {
  return withTempFolder("trial", async (folder) => {
    const trial = new Trial(context, folder, junit);
    return use((kind, command) => trial.attempt(kind, command));
  });
}

class Trial {
  private readonly repo: Repository;
  private readonly secondsLeft: Record<Kind, number>;
  private tree: string | undefined;

  constructor(
    private readonly context: Context,
    private readonly folder: string,
    private readonly junit: string[] | undefined,
  ) {
    this.repo = context.repo.withObjectFolder(join(folder, "objects"));
    const chosen = Number(context.env.TGP_INIT_TIMEOUT || Number.NaN);
    const seconds = chosen >= 0 ? chosen : PATIENCE_S;
    this.secondsLeft = { test: seconds, lint: seconds };
  }

  /** A command that has worked on the same files is not run again. If a new try runs out of time, the earlier result is kept. */
  async attempt(kind: Kind, command: string): Promise<Tried> {
    const earlier = readTrials(this.repo).get(command);
    try {
      const tree = this.snapshot();
      if (earlier?.tree === tree && works(earlier)) return earlier;
      const tried = await this.run(kind, command, tree);
      return tried.outcome === "untried" && earlier && earlier.outcome !== "missing" ? earlier : { ...tried, tree };
    } catch (error) {
      if (this.context.signal?.aborted)
        throw new TgpError("INTERRUPTED", "init was interrupted, and changed nothing.", "Run it again.");
      if (!(error instanceof TgpError)) throw error;
      return (
        earlier ?? {
          outcome: "untried",
          why: `was not tried, as no copy of the project could be made (${error.message})`,
        }
      );
    }
  }

  private snapshot(): string {
    const excludeFile = join(this.folder, "exclude");
    writeFileSync(excludeFile, "");
    // The copy gets the untracked files as they are, without their passing through git.
    this.tree ??= snapshot(this.repo, { scratch: this.folder, excludeFile, admit: () => false }).tree;
    return this.tree;
  }

  private async run(kind: Kind, command: string, tree: string): Promise<Tried> {
    const { repo, context, junit } = this;
    const timeoutS = this.secondsLeft[kind];
    if (timeoutS <= 0) return { outcome: "untried", why: "was not tried, for lack of time" };
    const project = {
      ...{ repo, scope: "", tree, head: resolveCommit(repo, "HEAD") ?? null, command: { run: command, timeoutS } },
      settings: { commands: {}, test_files: [], junit },
      env: without(context.env, REPOSITORY_VARIABLES),
      signal: context.signal ?? new AbortController().signal,
    };
    const install = /\b(np[mx]|pnpm|yarn|bun)\b/.test(command)
      ? pendingInstall(new ProjectFiles(repo.root))
      : undefined;

    const began = elapsed();
    const progress = progressOf({ onProgress: context.onProgress });
    progress.follow("trying", command, "");
    try {
      const { ran, results, edited } = await tryInCopy(project);
      return kind === "test" ? judgeTests(ran, results, install) : judgeLint(ran, edited, install);
    } finally {
      progress.stop();
      this.secondsLeft[kind] -= (elapsed() - began) / 1000;
    }
  }
}
