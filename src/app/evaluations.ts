import { existsSync, mkdirSync, readdirSync, rmSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Location } from "../git/repository.ts";
import type { Refusal } from "../run/errors.ts";
import type { Worker } from "../run/leases.ts";
import { runFolder } from "../store/local.ts";
import { isAlive, startDetached } from "../system/background.ts";
import { packagePath } from "../system/build.ts";
import { errorCode, readDisposable, writeDisposable, writeWhole } from "../system/files.ts";
import type { Context } from "./context.ts";
import type { Outcome, Submission } from "./submit.ts";

export interface Job {
  run: string;
  worker: Worker;
  submission: Submission;
  /** The report that was accepted just before this recheck. */
  earlier: Outcome[];
}

/** The command that is running now. `log` is a name for `logFile`; `since` is in milliseconds since 1970. */
export interface Running {
  task: string;
  gate: string;
  log: string;
  since: number;
}

export interface Ending {
  outcomes: Outcome[];
  error?: Refusal;
  warnings: string[];
}

export const HEARTBEAT_MS = 100;
const SILENT_MS = 30_000;
const STARTING_MS = 3000;
const KEPT_MS = 60_000;

export class Evaluation {
  readonly folder: string;

  constructor(folder: string) {
    this.folder = folder;
  }

  file(name: "job" | "pid" | "running" | "ending" | "cancelled" | "delivered"): string {
    return join(this.folder, name);
  }

  job(): Job | undefined {
    return readDisposable(this.file("job"));
  }

  running(): Running | undefined {
    return readDisposable(this.file("running"));
  }

  ending(): Ending | undefined {
    return readDisposable(this.file("ending"));
  }

  /** It has not ended, and its process is there and still beating. */
  isLive(): boolean {
    if (existsSync(this.file("ending"))) return false;
    const pid = readDisposable<number>(this.file("pid"));
    return pid === undefined ? ageOf(this.folder) < STARTING_MS : isAlive(pid) && ageOf(this.file("pid")) < SILENT_MS;
  }

  /** It has ended, and no caller has been told how. */
  isUnread(): boolean {
    return existsSync(this.file("ending")) && !existsSync(this.file("delivered"));
  }

  /** A file, not a signal: it works on Windows, and cannot hit a process that has taken over the id. */
  cancel(): void {
    writeDisposable(this.file("cancelled"), "");
  }

  concerns(taskId: string): boolean {
    const job = this.job();
    return [...(job?.earlier ?? []), job?.submission, this.running()].some((part) => part?.task === taskId);
  }
}

export function evaluationsOf(repo: Location, runId: string): Evaluation[] {
  const folder = runFolder(repo, runId, "evaluations");
  return existsSync(folder) ? readdirSync(folder).map((name) => new Evaluation(join(folder, name))) : [];
}

/** The commands that are running for a run in this clone. */
export function runningGates(repo: Location, runId: string): Running[] {
  return evaluationsOf(repo, runId).flatMap((evaluation) => (evaluation.isLive() && evaluation.running()) || []);
}

export function cancelEvaluations(repo: Location, runId: string, taskId?: string): void {
  for (const evaluation of evaluationsOf(repo, runId)) {
    if (evaluation.isLive() && (taskId === undefined || evaluation.concerns(taskId))) evaluation.cancel();
  }
}

/** Starts an evaluator for the job, or gives the one that is already at work on this turn of the task. */
export function launch(context: Context, job: Job): Evaluation {
  const { task, turn, dry } = job.submission;
  for (const old of evaluationsOf(context.repo, job.run)) {
    if (old.isLive()) {
      if (!dry && old.job()?.submission.dry && old.concerns(task)) old.cancel();
    } else if (ageOf(old.folder) > KEPT_MS && !old.isUnread()) {
      rmSync(old.folder, { recursive: true, force: true });
    } else if (old.concerns(task)) {
      writeDisposable(old.file("delivered"), "");
    }
  }
  for (let round = 1; ; round++) {
    const name = `${task}-${turn}-${dry ? "check" : "done"}-${round}`.replace(/[^\w-]/g, "_");
    const evaluation = new Evaluation(runFolder(context.repo, job.run, "evaluations", name));
    if (reserve(evaluation.folder)) return begin(context, evaluation, job);
    if (evaluation.isLive()) return evaluation;
  }
}

/** Of several callers that race to make the folder, one succeeds. */
function reserve(folder: string): boolean {
  mkdirSync(dirname(folder), { recursive: true });
  try {
    mkdirSync(folder);
    return true;
  } catch (error) {
    if (errorCode(error) === "EEXIST") return false;
    throw error;
  }
}

function begin({ cwd, env }: Context, evaluation: Evaluation, job: Job): Evaluation {
  writeWhole(evaluation.file("job"), JSON.stringify(job), 0o600);
  const args = [packagePath("bin", "tgp.js"), "evaluate", evaluation.folder];
  const pid = startDetached(process.execPath, args, { cwd, env });
  if (pid) writeWhole(evaluation.file("pid"), String(pid));
  return evaluation;
}

function ageOf(path: string): number {
  return Math.abs(Date.now() - (statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0));
}
