// What a cross-check is asked.
import type { Difference } from "../git/diff.ts";
import type { Repository } from "../git/repository.ts";
import type { FrozenConfig } from "../run/workflow.ts";
import type { Env } from "../system/environment.ts";

export type TestSettings = Pick<FrozenConfig, "commands" | "test_files" | "junit">;

/** Where and how the tests run. Every path is from the repository's root. */
export interface Project {
  /** Reads the snapshot, and writes only to a private folder. */
  repo: Repository;
  /** The folder that the command runs in, "" for the root. */
  scope: string;
  /** The worktree's snapshot: the new code with the new tests. */
  tree: string;
  head: string | null;
  command: { run: string; shell?: string; timeoutS: number };
  settings: TestSettings;
  env: Env;
  logFile?: string;
  signal: AbortSignal;
  /** Is told of each run of the tests as it begins. */
  onRun?: (what: string) => void;
}

export interface Request extends Project {
  /** From the old files to the new. */
  changes: Difference[];
  /** The part of the change that needs a proof. */
  proven: Difference[];
  proof: "none" | "bug" | "feature";
  /** What has changed since a test reproduced the bug, if one did. */
  fix?: Difference[];
  /** The time for mutants, in place of the default. With 0, none is tried, and every proof stands. */
  mutantsS?: number;
  /** Nothing that an earlier call kept is believed. */
  afresh?: boolean;
  /** Only the broken tests and the concerns are wanted, as the same files have just been judged. */
  concernsOnly?: boolean;
  /** Says whether the worktree still holds `tree`. Without it, the caller looks after that. */
  isUnmoved?: () => boolean;
}
