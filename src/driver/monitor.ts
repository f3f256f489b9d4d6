// A run while this process drives it: holds its lock and its lease, tells what is going on, and ends work that must not go on.

import { keepLease } from "../app/agent/as-job.ts";
import type { Caller, Context, InJob } from "../app/call/context.ts";
import { masked } from "../evaluation/redact.ts";
import { runsCommand } from "../gates/registry.ts";
import { awaitOrError, type TgpError } from "../run/errors.ts";
import type { RunState } from "../run/state.ts";
import { leaseMs } from "../run/steps/leases.ts";
import { oneLine } from "../run/text.ts";
import type { Envelope } from "../run/views/envelope.ts";
import { addUsage, type Usage } from "../run/views/spend.ts";
import { type Activity, readActivity, writeActivity } from "../store/activity.ts";
import type { StoredRun } from "../store/cache.ts";
import { loadRun } from "../store/runs.ts";
import { elapsed } from "../system/clock.ts";
import type { Unlock } from "../system/pid-lock.ts";
import { findHome, type Home, openHome } from "./branch/home.ts";
import { ownBranch } from "./branch/tips.ts";
import { interrupted, limitReached } from "./limits.ts";
import { assertNotDriven, lockRun, tryTurn, waitForTurn } from "./locks.ts";
import { usageOf } from "./outcome.ts";
import type { Plan } from "./plan.ts";

/** Whoever shows the work. Its text is masked, and on one line. */
export interface Watcher {
  onActivity?: (runId: string, activity: Activity) => void;
  /** Something that stays worth reading. */
  onNote?: (runId: string, tone: "good" | "bad" | "plain", text: string) => void;
  /** Asks a person to decide on what waits, until `signal` says that it was decided elsewhere. */
  ask?: (caller: Caller, envelope: Envelope) => Promise<void>;
}

/** Someone else changed the run, so the work in hand is out of date and the run must be asked again. */
export const MOVED = Symbol("moved");
export type OrMoved<Value> = Value | typeof MOVED;

const TICK_MS = 1000;
const KEPT_LINES = 8;

type Phase = Pick<Activity, "phase"> & Partial<Pick<Activity, "task" | "agent" | "retry">>;

const COUNTED: Activity["phase"][] = ["agent", "gates"];

export class Monitor {
  readonly id: string;
  /** The branch that was made for the run, if any. */
  readonly branch: string | undefined;
  /** In the run's worktree, once it has one. */
  context: Context;
  /** The agent that drove the run before this call. */
  readonly lastAgent: string | undefined;
  private home: Home | undefined;
  private workedMs = 0;
  private lastOutputAt = 0;
  private activity: Activity;
  private readonly tickMs: number;
  private readonly writer: NodeJS.Timeout;
  private readonly unlock: Unlock;

  /** Refuses where another process drives the run, or another run in its worktree. */
  constructor(
    readonly plan: Plan,
    run: StoredRun,
  ) {
    const { state } = run;
    const { repo } = plan.context;
    const worktree = findHome(plan, state);
    this.id = state.id;
    this.branch = ownBranch(repo, state);
    this.context = { ...plan.context, repo: worktree ?? repo, warnings: [] };
    this.lastAgent = readActivity(repo, this.id)?.own_agent;
    assertNotDriven(repo, this.id, state.status === "open" ? worktree : undefined);
    this.unlock = lockRun(repo, this.id);
    const first = { agent: "", own_agent: plan.input.agent ?? this.lastAgent, usage: usageOf(plan, run) };
    this.activity = { pid: process.pid, phase: "waiting", since: Date.now(), at: 0, lines: [], ...first };
    this.tickMs = Math.min(TICK_MS, Math.max(100, leaseMs(state) / 4));
    this.writer = setInterval(() => this.write(), TICK_MS / 2);
    this.write();
  }

  async state(): Promise<RunState> {
    return (await loadRun(this.plan.context.repo, this.id)).state;
  }

  /** The run's worktree, which is made if need be. */
  async enter(): Promise<Home> {
    this.home ??= await openHome(this.plan, await this.state(), this.context.warnings);
    this.context = this.home.context;
    return this.home;
  }

  mask(text: string): string {
    return masked(this.context, text);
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
      const run = await loadRun(this.plan.context.repo, this.id);
      if (hasMoved(run.state)) stop.abort(MOVED);
      // A renewal that is refused is tried again at the next tick.
      else if (this.activity.task) await awaitOrError(keepLease(this.context, run, this.activity.task));
    };
    this.lastOutputAt = began;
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

  /** Does work that may run the project's commands, while no other driver of this clone runs them. */
  async inTurn<Value>(
    state: RunState | undefined,
    task: string | undefined,
    work: () => Promise<Value>,
  ): Promise<OrMoved<Value>> {
    const { config, context } = this.plan;
    const hasCommands = state?.workflow.stages.some(({ tasks }) => tasks.some(({ gates }) => gates.some(runsCommand)));
    if (!hasCommands || config.parallel_tests) return work();
    let unlock = tryTurn(context.repo);
    try {
      const wait = async (signal: AbortSignal): Promise<void> => {
        unlock = await waitForTurn(context.repo, signal);
      };
      if (!unlock && (await this.during({ phase: "queued", task }, isAborted, wait)) === MOVED) return MOVED;
      return await work();
    } finally {
      unlock?.();
    }
  }

  /** Makes a call that may run the gates of `state`, or without one runs none. They end with the driver, or when the run is aborted. */
  async withGates(
    state: RunState | undefined,
    task: string | undefined,
    call: (caller: Caller) => Promise<Envelope>,
  ): Promise<OrMoved<Envelope>> {
    const { caller, context } = await this.enter();
    const onCommand = (task: string, gate: string): void => {
      if (task !== this.activity.task || gate !== this.activity.gate) this.update({ task, gate });
    };
    return this.inTurn(state, task, () =>
      this.during({ phase: "gates", task }, isAborted, async (signal) => {
        const inJob: InJob = { signal, fillsChanged: true, onCommand };
        // The call may wait for a background job, and a job is ended only by the reason "interrupt".
        const interrupt = new AbortController();
        signal.addEventListener("abort", () => interrupt.abort("interrupt"));
        const onProgress: Caller["onProgress"] = (running) => onCommand(running.task, running.gate);
        const answer = await call({ ...caller, inJob, signal: interrupt.signal, onProgress });
        context.warnings.push(...(answer.warnings ?? []));
        return answer;
      }),
    );
  }

  /** `text` is masked already. */
  agentSaid(text = ""): void {
    this.lastOutputAt = elapsed();
    const lines = text.split("\n").filter((line) => line.trim() !== "");
    if (lines.length === 0) return;
    const shown = lines.slice(-KEPT_LINES).map((line) => oneLine(line.slice(0, 1000), 200));
    this.update({ lines: [...this.activity.lines, ...shown].slice(-KEPT_LINES) });
  }

  spent(used: Partial<Usage>): void {
    this.update({ usage: addUsage(this.activity.usage, used) });
  }

  note(tone: "good" | "bad" | "plain", text: string): void {
    this.plan.watcher.onNote?.(this.id, tone, oneLine(this.mask(text), 400));
  }

  close(stopped?: Activity["stopped"]): void {
    if (this.activity.phase === "stopped") return;
    clearInterval(this.writer);
    this.update({ phase: "stopped", since: Date.now(), gate: undefined, stopped });
    this.write();
    this.unlock();
  }

  private reasonToStop(began: number): TgpError | undefined {
    const { minutes, silenceMinutes } = this.plan.limits;
    const { phase, agent } = this.activity;
    if (this.context.signal?.aborted) return interrupted();
    if (COUNTED.includes(phase) && this.workedMs + elapsed() - began > minutes * 60_000) {
      return limitReached(`The limit of ${minutes} minutes is reached`, "--max-minutes");
    }
    if (phase !== "agent" || elapsed() - this.lastOutputAt <= silenceMinutes * 60_000) return undefined;
    return limitReached(`Agent ${agent} was silent for ${silenceMinutes} minutes`, "--max-silence");
  }

  private update(change: Partial<Activity>): void {
    this.activity = { ...this.activity, ...change };
    this.plan.watcher.onActivity?.(this.id, this.activity);
  }

  private write(): void {
    writeActivity(this.context.repo, this.id, { ...this.activity, at: Date.now() });
  }
}

function isAborted({ status }: RunState): boolean {
  return status === "aborted";
}
