// Watches over one driven run: tells what is going on, keeps the lease, and ends work that must not go on.
import { heartbeat } from "../app/agent/fail-skip-heartbeat.ts";
import type { Context } from "../app/call/context.ts";
import { masked } from "../evaluation/redact.ts";
import type { TgpError } from "../run/errors.ts";
import type { RunState } from "../run/state.ts";
import { leaseMs } from "../run/steps/leases.ts";
import { oneLine } from "../run/text.ts";
import { addUsage, type Usage } from "../run/views/spend.ts";
import { type Activity, writeActivity } from "../store/activity.ts";
import { loadRun } from "../store/runs.ts";
import { elapsed } from "../system/clock.ts";
import { interrupted, type Limits, limitReached } from "./limits.ts";

/** Whoever shows the work. Its text is masked, and on one line. */
export interface Watcher {
  onActivity: (runId: string, activity: Activity) => void;
  /** Something that stays worth reading. */
  onNote: (runId: string, tone: "good" | "bad" | "plain", text: string) => void;
}

/** Someone else changed the run, so the work in hand is out of date and the run must be asked again. */
export const MOVED = Symbol("moved");
export type OrMoved<Value> = Value | typeof MOVED;

const TICK_MS = 1000;
const KEPT_LINES = 8;

type Phase = Pick<Activity, "phase"> & Partial<Pick<Activity, "task" | "agent" | "retry">>;

const COUNTED: Activity["phase"][] = ["agent", "gates"];

export class Monitor {
  readonly mask: (text: string) => string;
  private workedMs = 0;
  private heardAt = 0;
  private activity: Activity;
  private readonly tickMs: number;
  private readonly writer: NodeJS.Timeout;
  private readonly id: string;

  constructor(
    /** Where the run is worked. */
    public context: Context,
    state: RunState,
    private readonly limits: Limits,
    private readonly watcher: Watcher,
    first: Pick<Activity, "agent" | "own_agent" | "usage">,
  ) {
    this.id = state.id;
    this.mask = (text) => masked(this.context, text);
    this.activity = { pid: process.pid, phase: "waiting", since: Date.now(), at: 0, lines: [], ...first };
    this.tickMs = Math.min(TICK_MS, Math.max(100, leaseMs(state) / 4));
    this.writer = setInterval(() => this.write(), TICK_MS / 2);
    this.write();
  }

  get usage(): Usage {
    return this.activity.usage;
  }

  /**
   * Does `work` with a signal that is aborted when a limit is reached, when the caller gives up, or when
   * `hasMoved` says so of the run. Once the work has ended, a limit is thrown.
   */
  async during<Value>(
    phase: Phase,
    hasMoved: (state: RunState) => boolean,
    work: (signal: AbortSignal) => Promise<Value>,
  ): Promise<OrMoved<Value>> {
    const stop = new AbortController();
    const began = elapsed();
    const checkLimits = (): void => {
      const reason = this.reasonToStop(began);
      if (reason) stop.abort(reason);
    };
    const tick = async (): Promise<void> => {
      checkLimits();
      const { state } = await loadRun(this.context.repo, this.id);
      if (hasMoved(state)) stop.abort(MOVED);
      else await this.keepLease(state);
    };
    this.heardAt = began;
    this.update({ task: undefined, retry: undefined, ...phase, since: Date.now(), gate: undefined, lines: [] });
    checkLimits();
    stop.signal.throwIfAborted();
    const timer = setInterval(() => tick().catch((error) => stop.abort(error)), this.tickMs);
    this.context.signal?.addEventListener("abort", checkLimits);
    try {
      const value = await work(stop.signal);
      if (stop.signal.reason === MOVED) return MOVED;
      stop.signal.throwIfAborted();
      return value;
    } finally {
      clearInterval(timer);
      this.context.signal?.removeEventListener("abort", checkLimits);
      if (COUNTED.includes(phase.phase)) this.workedMs += elapsed() - began;
    }
  }

  /** `text` is masked already. */
  heard(text = ""): void {
    this.heardAt = elapsed();
    const lines = text.split("\n").filter((line) => line.trim() !== "");
    if (lines.length === 0) return;
    const shown = lines.slice(-KEPT_LINES).map((line) => oneLine(line.slice(0, 1000), 200));
    this.update({ lines: [...this.activity.lines, ...shown].slice(-KEPT_LINES) });
  }

  gateRuns(task: string, gate: string): void {
    if (task !== this.activity.task || gate !== this.activity.gate) this.update({ task, gate });
  }

  spent(used: Partial<Usage>): void {
    this.update({ usage: addUsage(this.activity.usage, used) });
  }

  note(tone: "good" | "bad" | "plain", text: string): void {
    this.watcher.onNote(this.id, tone, oneLine(this.mask(text), 400));
  }

  close(stopped?: Activity["stopped"]): void {
    if (this.activity.phase === "stopped") return;
    clearInterval(this.writer);
    this.update({ phase: "stopped", since: Date.now(), gate: undefined, stopped });
    this.write();
  }

  private reasonToStop(began: number): TgpError | undefined {
    const { minutes, silenceMinutes } = this.limits;
    const { phase, agent } = this.activity;
    if (this.context.signal?.aborted) return interrupted();
    if (COUNTED.includes(phase) && this.workedMs + elapsed() - began > minutes * 60_000) {
      return limitReached(`The limit of ${minutes} minutes is reached`, "--max-minutes");
    }
    if (phase !== "agent" || elapsed() - this.heardAt <= silenceMinutes * 60_000) return undefined;
    return limitReached(`Agent ${agent} was silent for ${silenceMinutes} minutes`, "--max-silence");
  }

  private async keepLease(state: RunState): Promise<void> {
    const task = state.tasks.find(({ id, status }) => id === this.activity.task && status === "in_progress");
    if (!task?.lease || Date.parse(task.lease.until) - Date.now() > leaseMs(state) / 2) return;
    const { cwd, env, credentials, worker } = this.context;
    await heartbeat(
      { cwd, env, credentials, worker: worker.named ? worker.id : undefined },
      { run_id: this.id, task_id: task.id },
    );
  }

  private update(change: Partial<Activity>): void {
    this.activity = { ...this.activity, ...change };
    this.watcher.onActivity(this.id, this.activity);
  }

  private write(): void {
    writeActivity(this.context.repo, this.id, { ...this.activity, at: Date.now() });
  }
}
