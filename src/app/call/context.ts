// Who is calling, from where. Each front end makes one Caller for each call.

import type { EvaluationRequest } from "../../evaluation/evaluate.ts";
import type { ReportOutcome } from "../../evaluation/jobs.ts";
import type { Repository } from "../../git/repository.ts";
import type { Snapshot } from "../../git/snapshot.ts";
import { TgpError } from "../../run/errors.ts";
import { DEFAULT_WORKER } from "../../run/state.ts";
import type { Inputs } from "../../run/steps/decision.ts";
import type { Worker } from "../../run/steps/leases.ts";
import { type CallSyntax, shellSyntax } from "../../run/views/instructions.ts";
import { discoverWithRun } from "../../store/shortcuts.ts";
import type { Env } from "../../system/environment.ts";
import { assertNewEnoughFor } from "../../workflow/least-version.ts";

/** What a slow gate is doing, for a front end that can show it. */
export interface GateProgress {
  task: string;
  gate: string;
  elapsedMs: number;
  logFile: string;
}

/** How a process that runs slow gates itself, as a job does, follows them. */
export interface InJob extends Pick<EvaluationRequest, "signal" | "onCommand" | "onCapture"> {
  onOutcome?: (outcome: ReportOutcome) => void;
  /** The report's changed files are taken from the capture that its gates see. */
  fillsChanged?: boolean;
}

export interface Caller {
  cwd: string;
  env: Env;
  /** The `--worker` flag or its twin. */
  worker?: string;
  syntax?: (worker: Worker) => CallSyntax;
  /** How long `done` and `next` wait on a slow gate unless told otherwise, in seconds. */
  defaultWaitS?: number;
  /** Aborted when the caller stops listening. The gates go on, unless the reason is "interrupt". */
  signal?: AbortSignal;
  onProgress?: (progress: GateProgress) => void;
  /** Is told of each run of the tests as it begins, where no progress can be drawn. */
  onStep?: (what: string) => void;
  /** No gate is running any more, and the screen is needed for something else. */
  onProgressEnd?: () => void;
  /** A person is at a terminal, so git and ssh-keygen may prompt. */
  interactive?: boolean;
  /** No job is started for slow gates: they run here, and end with this process. */
  inJob?: InJob;
  /** Variables that hold a token. Only fetches and pushes get them. */
  credentials?: Env;
  /** What a driven agent used on the task that this call is about. */
  spent?: Inputs["spent"];
}

export interface Context extends Omit<Caller, "worker" | "syntax"> {
  repo: Repository;
  worker: Worker;
  syntax: CallSyntax;
  defaultWaitS: number;
  /** Gathered during the call, and given in its reply. */
  warnings: string[];
  /** A call may look at the worktree several times. While no file has changed, it need not build the tree again. */
  lastSnapshot?: { run: string; taken: Snapshot };
}

/** `tip` is set if `runName` is a run's whole id. */
export function openContext(caller: Caller, runName?: string): { context: Context; tip: string | undefined } {
  const worker = workerOf(caller);
  const { repo, tip } = discoverWithRun(caller.cwd, caller.env, runName);
  assertNewEnoughFor(repo.root);
  repo.credentials = caller.credentials;
  const { syntax = shellSyntax, defaultWaitS = 100 } = caller;
  return { context: { ...caller, repo, worker, syntax: syntax(worker), defaultWaitS, warnings: [] }, tip };
}

function workerOf({ worker, env }: Caller): Worker {
  const id = worker || env.TGP_WORKER;
  if (!id) return { id: DEFAULT_WORKER, named: false };
  // It is pasted into the commands that replies suggest.
  if (/^[\p{L}\p{N}_][\p{L}\p{N}_.@:/+-]{0,63}$/u.test(id)) return { id, named: true };
  throw new TgpError("USAGE", `"${id}" cannot be a worker id.`, "Use up to 64 letters, digits and _ . @ : / + -");
}
