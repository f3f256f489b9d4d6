// How a test runner is made to report, without a change to the project's command.
//
// Each runner has a hook: a real source file that its process loads first, and that uses node.cjs or tgp_hooks.py.
// The hook records the runner's start, so that later runs can start the runner alone, and then each test.
// It also follows the run's `Plan`: it leaves tests out, and turns off stopping at the first failure.
import type { Env } from "../../system/environment.ts";
import type { How } from "../results.ts";

export interface Runner {
  name: string;
  /** What is written to the folder of hooks, by its path there. Each Node process loads `<name>/hook.cjs`, and each Python `python/tgp_<name>.py`. */
  files: Record<string, string>;
  /** Matches a simple command that starts this runner and nothing else. */
  command: RegExp;
  /** For a runner that is neither Node nor Python. `<name>/wrap.cjs` then stands in for `program` when it is given `word`. */
  wraps?: { program: string; word: string };
  /** Turns what the stand-in saved of the runner's output into events. */
  read?: (lines: Iterable<string>, cwd: string) => RunnerEvent[];
  /** Its hook follows `Plan.seen`, so a file that a crash cut short can be run on from there. */
  resumes?: boolean;
  /** Unless a file asks otherwise, it runs the tests of a process one at a time, and reports them in that order. */
  isSerial?: boolean;
  /** Lines of output by which it fails the run for something other than a test. */
  faults?: RegExp;
  /** Test files with the same unit are compiled together. Default: each stands alone. */
  unitOf?: (file: string) => string;
}

/** What a run is asked to do. Paths are absolute, and are those that the runner reports. */
export interface Plan {
  root: string;
  /** The runner exits 0 whatever it found, so that the rest of the command runs. */
  goesOn: boolean;
  /** Test files that need not run. To run more than was asked for costs only time. */
  others: string[];
  /** The test files that have to run, by the key of a start. `anyStart` holds for a start that is not listed. */
  wanted: Record<string, string[]>;
  anyStart?: string[];
  /** Tests that have a result already, and so need not run. */
  seen: [file: string, titles: string[]][];
  /** The keys of Node programs that only check, such as a linter. They exit at once. */
  skippedSteps: string[];
  /** The changed Python files, from the root. */
  changedPython: string[];
  /** The runner may stop at the first failure. */
  bails: boolean;
  /** A runner that can stay warm may run the tests again for each of these. Any other leaves them out. */
  rounds: Round[];
}

/** Its results have "tgp round 1", and so on, before their titles. */
export interface Round {
  env: Env;
  /** It is left out unless the first run wrote this line to this file. */
  needs: { file: string; line: string };
}

/** `file` is absolute, and `titles` lead from the outermost group to the test. */
interface Named {
  file: string;
  titles: string[];
}

/** One line of JSON each, written at once, so that a process which ends early leaves all that came before. */
export type RunnerEvent =
  /** `key` is the same for the same start in the worktree and in the copy. With no `argv`, only the whole command can start it again. */
  | { type: "start"; runner: string; key: string; cwd: string; argv: string[]; env: Env; at: number }
  /** A test that is going to run, or has begun to. Without a result, it was not reached, or it ended the process. */
  | ({ type: "declared" | "began"; hook?: boolean } & Named)
  /** A test of `Plan.seen` that began, and was given nothing to do. */
  | ({ type: "left_out" } & Named)
  | ({
      type: "result";
      outcome: "passed" | "failed" | "skipped";
      /** Without it, the message tells. "did_not_load" is for a test whose set-up failed. */
      how?: How;
      message?: string;
      /** The test function, where several results are its cases. */
      group?: string;
      /** It stands in a file that also holds code. */
      inline?: boolean;
      /** It is no test, but a hook or a group that failed. */
      hook?: boolean;
    } & Named)
  /** For a runner with a process for each file. A file that is opened and not closed was cut short. */
  | { type: "opened" | "closed"; file: string }
  /** None of these files' tests could run. The message may blame one of them, or another file. */
  | { type: "unloaded"; files: string[]; message: string; blames?: boolean }
  /** A failure that is no test's, such as an unhandled rejection. */
  | { type: "fault"; message: string }
  /** The tests imported an installed copy of this file, which differs from it. */
  | { type: "stale"; file: string }
  /** The runner got through all its tests. */
  | { type: "finished" }
  | { type: "exit"; code: number }
  /** A Node program that is no runner ran between these times. */
  | { type: "step"; key: string; from: number; to: number; isLinter: boolean };

export const MESSAGE_CHARACTERS = 2000;
