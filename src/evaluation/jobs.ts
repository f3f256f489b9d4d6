// Jobs: the background processes that run slow gates, as the files in their folders show them.

import { existsSync, mkdirSync, readdirSync, rmSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Location } from "../git/repository.ts";
import type { Snapshot } from "../git/snapshot.ts";
import type { Refusal } from "../run/errors.ts";
import type { GateResult, Report } from "../run/events.ts";
import type { TaskStatus } from "../run/state.ts";
import type { Worker } from "../run/steps/leases.ts";
import { diskFull, isDiskFull, runFolder } from "../store/local.ts";
import { isAlive, startDetached } from "../system/background.ts";
import { packagePath } from "../system/build.ts";
import { quickHash } from "../system/fast/ids.ts";
import { errorCode, readDisposable, writeDisposable, writeWhole } from "../system/files.ts";
import type { Place } from "./placeholder-values.ts";

export interface Submission {
  task: string;
  /** The task's turn when the report was made. */
  turn: string;
  report: Report;
  /** For `check`. */
  dry: boolean;
}

export interface ReportOutcome {
  task: string;
  report: Report;
  passed: boolean;
  results: GateResult[];
  dry: boolean;
  /** The tree that was evaluated, and the task's status and turn afterwards. */
  tree: string | undefined;
  status: TaskStatus;
  turn: string | undefined;
}

export interface JobRequest {
  run: string;
  worker: Worker;
  submission: Submission;
  /** The report that was accepted just before this recheck. */
  earlier: ReportOutcome[];
}

/** The command that is running now. `log` is a name for `logFile`; `since` is in milliseconds since 1970. */
export interface Running {
  task: string;
  gate: string;
  log: string;
  since: number;
}

export interface JobResult {
  outcomes: ReportOutcome[];
  error?: Refusal;
  warnings: string[];
}

export const HEARTBEAT_MS = 100;
const SILENT_MS = 30_000;
const STARTING_MS = 3000;
const KEPT_MS = 60_000;

export class Job {
  constructor(readonly folder: string) {}

  file(name: "request" | "pid" | "capture" | "running" | "result" | "cancelled" | "delivered"): string {
    return join(this.folder, name);
  }

  request(): JobRequest | undefined {
    return readDisposable(this.file("request"));
  }

  /** The files that its gates began on. */
  capture(): Snapshot | undefined {
    return readDisposable(this.file("capture"));
  }

  running(): Running | undefined {
    return readDisposable(this.file("running"));
  }

  result(): JobResult | undefined {
    return readDisposable(this.file("result"));
  }

  /** It has not ended, and its process is there and still beating. */
  isLive(): boolean {
    if (existsSync(this.file("result"))) return false;
    const pid = readDisposable<number>(this.file("pid"));
    return pid === undefined ? ageOf(this.folder) < STARTING_MS : isAlive(pid) && ageOf(this.file("pid")) < SILENT_MS;
  }

  /** It has ended, and no caller has been told how. */
  isUnread(): boolean {
    return existsSync(this.file("result")) && !existsSync(this.file("delivered"));
  }

  /** A file, not a signal: it works on Windows, and cannot hit a process that has taken over the id. */
  cancel(): void {
    writeDisposable(this.file("cancelled"), "");
  }

  end(result: JobResult): void {
    try {
      writeWhole(this.file("result"), JSON.stringify(result));
    } catch (error) {
      if (!isDiskFull(error)) throw error;
      // Delete the job's other files to make room for a short result that says the disk is full.
      for (const name of ["request", "capture", "running"] as const) rmSync(this.file(name), { force: true });
      const short = { outcomes: [], warnings: [], error: result.error ?? diskFull(String(error)).toJSON() };
      writeWhole(this.file("result"), JSON.stringify(short satisfies JobResult));
    }
  }

  runsIn(pid: number): void {
    writeDisposable(this.file("pid"), String(pid));
  }

  markDelivered(): void {
    writeDisposable(this.file("delivered"), "");
  }

  concerns(taskId: string): boolean {
    const request = this.request();
    return [...(request?.earlier ?? []), request?.submission, this.running()].some((part) => part?.task === taskId);
  }
}

export function jobsOf(repo: Location, runId: string): Job[] {
  const folder = runFolder(repo, runId, "evaluations");
  return existsSync(folder) ? readdirSync(folder).map((name) => new Job(join(folder, name))) : [];
}

export function liveJob(repo: Location, runId: string, taskId?: string): Job | undefined {
  return jobsOf(repo, runId).find((job) => job.isLive() && (taskId === undefined || job.concerns(taskId)));
}

/** The commands that are running for a run in this clone. */
export function runningGates(repo: Location, runId: string): Running[] {
  return jobsOf(repo, runId).flatMap((job) => (job.isLive() && job.running()) || []);
}

export function cancelJobs(repo: Location, runId: string, taskId?: string): void {
  for (const job of jobsOf(repo, runId)) {
    if (job.isLive() && (taskId === undefined || job.concerns(taskId))) job.cancel();
  }
}

/** Starts the job, or gives the one that is already at work on this very report. */
export function joinOrStartJob({ cwd, ...place }: Place & { cwd: string }, request: JobRequest): Job {
  const { job, isNew } = joinOrReserveJob(place, request);
  const args = [packagePath("bin", "tgp.js"), "evaluate", job.folder];
  const pid = isNew ? startDetached(process.execPath, args, { cwd, env: place.env }) : undefined;
  if (pid) job.runsIn(pid);
  return job;
}

/** A new job has no process yet. */
export function joinOrReserveJob(place: Place, request: JobRequest): { job: Job; isNew: boolean } {
  const { task, turn, dry, report } = request.submission;
  for (const old of jobsOf(place.repo, request.run)) {
    if (old.isLive()) {
      if (!dry && old.request()?.submission.dry && old.concerns(task)) old.cancel();
    } else if (ageOf(old.folder) > KEPT_MS && !old.isUnread()) {
      rmSync(old.folder, { recursive: true, force: true });
    } else if (old.concerns(task)) {
      old.markDelivered();
    }
  }
  for (let round = 1; ; round++) {
    const name = `${task}-${turn}-${dry ? "check" : "done"}-${quickHash(JSON.stringify(report))}-${round}`.replace(
      /[^\w-]/g,
      "_",
    );
    const job = new Job(runFolder(place.repo, request.run, "evaluations", name));
    if (reserve(job.folder)) return { job: withRequest(job, request), isNew: true };
    if (job.isLive()) return { job, isNew: false };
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

function withRequest(job: Job, request: JobRequest): Job {
  try {
    writeWhole(job.file("request"), JSON.stringify(request), 0o600);
  } catch (error) {
    // Otherwise the next calls would wait for a job that never starts.
    rmSync(job.folder, { recursive: true, force: true });
    throw error;
  }
  return job;
}

function ageOf(path: string): number {
  return Math.abs(Date.now() - (statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0));
}
