// What a gate is, and what it is given.

import type * as z from "zod/mini";
import type { TestSettings } from "../crosscheck/index.ts";
import type { Repository } from "../git/repository.ts";
import type { Check, Concern, Entry, Report, TestSummary } from "../run/events.ts";
import type { Env } from "../system/environment.ts";

/** One changed path. `path` is relative to the workdir; `from` is already carried onto today's base. */
export interface ChangedPath {
  path: string;
  from: Entry;
  to: Entry;
  base: Entry;
  /** What the agent left there, where a gate's command has rewritten it since. */
  typed?: Entry;
}

/** What the snapshot shows. Every path in it is relative to the workdir. */
export interface ChangeEvidence {
  /** Reads the snapshot's private objects as well as the repository's. */
  repo: Repository;
  /** The workdir within the repository, "" for its root. */
  scope: string;
  /** The snapshot itself. */
  tree: string | null;
  head: string | null;
  /** The merge base with the trunk, or HEAD as of `start`. */
  base: string | null;
  /** HEAD when the stage opened. */
  openingHead: string | null;
  /** The part of the stage's diff that this report answers for. With one lane, all of it. */
  own: ChangedPath[];
  /** The whole of the stage's diff, over all its rounds if it was sent back. */
  stage: ChangedPath[];
  /** The run's change so far. */
  run: ChangedPath[];
  /** Whether a gate's command has rewritten the path. Where nobody else edited it, it is not in `own` or `stage`. */
  wasRewritten?: (path: string) => boolean;
  /** The `diff_within` lists of the stage's other lanes, which may allow a path that this report does not claim. */
  pooled: { allow?: string[]; deny?: string[] }[];
  /** The paths that an earlier task changed, and whether each has changed since. Undefined if it was not completed. */
  changedBy: (taskId: string) => { path: string; changedSince: boolean }[] | undefined;
}

export interface GateContext {
  /** Absolute. Relative paths in a gate and in the report resolve against it. */
  workdir: string;
  /** Its paths are relative to the workdir, with forward slashes, unless they lie outside it. */
  report: Report;
  /** Undefined where the workdir lies outside the worktree; a gate that needs it then fails. */
  change: ChangeEvidence | undefined;
  /** For commands: free of git's repository variables, with TGP_RUN_ID and the like, and the placeholders' values. */
  env: Env;
  /** Where a command's output goes. Its folder exists, and is a place for scratch files too. */
  logFile: string;
  /** Passing tests in this run's last good JUnit report of the same command and `path`. */
  earlierCount: number | undefined;
  /** What the project's config says of its tests. */
  settings: TestSettings;
  /** No result that an earlier call kept may be believed. */
  afresh?: boolean;
  /** A `tests` gate has just judged these files. Of this second look, only the concerns and broken tests are used. */
  concernsOnly?: boolean;
  /** Aborted on Ctrl-C or `tgp abort`: the command's whole process group must end. */
  signal: AbortSignal;
}

export interface Evidence {
  /**
   * At least one. These are stored and pushed: they name paths, lines and counts, and never quote content.
   * They are not shortened here, since a secret that was cut in two could no longer be masked.
   */
  checks: Check[];
  /** Quoted content or output that explains a failure. It stays in this clone. */
  output?: string;
  /** Passing tests, for `junit`. */
  count?: number;
  tests?: TestSummary;
  /** They fail nothing, and go to a person. Like checks, they are stored, and quote no content. */
  concerns?: Concern[];
}

/** How a placeholder's value must be written into a key, so that it stays text. Unlisted keys are plain text. */
export type Filling = "regex" | "glob" | "code";

export interface GateDefinition<Config> {
  name: string;
  /** One sentence: when it passes. */
  summary: string;
  /** Built on first use: a report pays only for the gates that it meets. */
  config: () => z.ZodMiniType<Config>;
  /** Keys that are stored as if they had been written, so that their placeholders count. */
  defaults?: Record<string, unknown>;
  fillings?: Record<string, Filling>;
  /** Its default label, from its keys as written. It tells the agent what will be checked. */
  label: (written: Record<string, unknown>) => string;
  /** Whether it holds by default. */
  holds?: (written: Record<string, unknown>, inLastStage: boolean) => boolean;
  /** Whether it must be met before the work is done, so that a run which is given finished work cannot pass it. */
  precedesWork?: (written: Record<string, unknown>, inLastStage: boolean) => boolean;
  /** It starts a process, so it runs in a job, and not at all once an earlier gate has failed. */
  runsCommand?: true;
  /** Its answer depends on where its stage began. */
  readsDiff?: true;
  /** It judges what the agent reported, so it cannot run without a report. */
  readsReport?: true;
  check: (config: Config, context: GateContext) => Evidence | Promise<Evidence>;
}

/** A definition whose config has been erased, so that all gates fit one registry. */
export interface GateKind extends Omit<GateDefinition<unknown>, "check" | "config"> {
  /** Accepts the keys as written, and with their placeholders filled in. */
  readonly config: z.ZodMiniType<unknown>;
  /** Validates the filled-in keys, then checks. */
  check: (filled: Record<string, unknown>, context: GateContext) => Evidence | Promise<Evidence>;
}

export function defineGate<Config>(definition: GateDefinition<Config>): GateKind {
  let built: z.ZodMiniType<Config> | undefined;
  const schema = (): z.ZodMiniType<Config> => (built ??= definition.config());
  return {
    ...definition,
    get config() {
      return schema();
    },
    check: (filled, context) => definition.check(schema().parse(filled), context),
  };
}

export function passed(item: string, note: string): Check {
  return { item, ok: true, note };
}

export function failed(item: string, note: string): Check {
  return { item, ok: false, note };
}

/** Where there was no item to examine, the evidence says so. */
export function orNothing(checks: Check[], item: string, note: string): Check[] {
  return checks.length > 0 ? checks : [passed(item, note)];
}

/** Ends a gate, or its look at one item, with a failed check. */
export class Unverified extends Error {
  readonly evidence: Evidence;

  constructor(item: string, note: string, output?: string) {
    super(`${item}: ${note}`);
    this.evidence = { checks: [failed(item, note)], output };
  }
}
