// Drives one run: gives each task to its agent, and waits where a person must decide.
import { setTimeout as pause } from "node:timers/promises";
import { assignmentOf } from "../app/agent/assignment.ts";
import { automaticReport } from "../app/agent/automatic.ts";
import { next } from "../app/agent/next.ts";
import { recheck } from "../app/agent/recheck.ts";
import { automaticRecheck } from "../app/agent/submit.ts";
import { refusalOf } from "../app/call/failures.ts";
import { envelope, openRun } from "../app/call/open-run.ts";
import { TgpError } from "../run/errors.ts";
import { definitionOf } from "../run/rules/task-gates.ts";
import type { RunState } from "../run/state.ts";
import { hasWork } from "../run/steps/leases.ts";
import type { Envelope } from "../run/views/envelope.ts";
import { standing } from "../run/views/summary.ts";
import { readActivity } from "../store/activity.ts";
import { loadRun, type StoredRun } from "../store/runs.ts";
import type { Unlock } from "../system/pid-lock.ts";
import { agentNamed } from "./agents/registry.ts";
import { Delivery } from "./branch/deliver.ts";
import { watchTurn } from "./branch/guard.ts";
import { findHome, type Home, openHome } from "./branch/home.ts";
import { ownBranch } from "./branch/names.ts";
import { type Driven, outcomeOf, usageOf } from "./driven.ts";
import { assertNotDriven, driverOf, lockRun } from "./locks.ts";
import { MOVED, Monitor, type OrMoved } from "./monitor.ts";
import type { Plan } from "./plan.ts";
import { inTurn, reportReply, type TaskSetting, withGates, workTask } from "./work-task.ts";

/** A run to drive, or what a list shows instead. */
export type Target = { run: StoredRun } | { instead: Driven | undefined };

/** How often a run that waits is asked for work: a lease may have run out, or another clone have decided. */
const ASK_AGAIN_MS = 10_000;
const AT_WORK: Envelope["state"][] = ["work", "gate_failed", "wait", "checking"];

export async function drive(plan: Plan, find: () => Promise<StoredRun>): Promise<Driven> {
  const [driver, answer] = await plan.asJob(async () => {
    const made = new Driver(plan, await find());
    return [made, await made.work()] as const;
  });
  return driver.toTheEnd(answer);
}

/** `find` gives the run, making it if need be. While it waits for a person, it is none of the jobs. */
export async function driveInList(plan: Plan, find: () => Promise<Target>): Promise<Driven | undefined> {
  const begun = await plan.asJob(async () => {
    const target = await find();
    if ("instead" in target) return target;
    const other = driverOf(plan.context.repo, target.run.state.id);
    if (other) return { instead: outcomeOf(plan, target.run, { left: `driven by process ${other}` }) };
    const driver = new Driver(plan, target.run);
    return { driver, answer: await driver.work() };
  });
  return "instead" in begun ? begun.instead : begun.driver.toTheEnd(begun.answer);
}

class Driver {
  private readonly id: string;
  private readonly branch: string | undefined;
  private readonly delivery: Delivery | undefined;
  private readonly unlock: Unlock;
  private readonly monitor: Monitor;
  private readonly agentFor: TaskSetting["agentFor"];
  private readonly lastAgent: string | undefined;
  private readonly warnings: string[] = [];
  private setting: TaskSetting | undefined;

  constructor(
    private readonly plan: Plan,
    run: StoredRun,
  ) {
    const { state } = run;
    this.id = state.id;
    this.branch = ownBranch(plan.context.repo, state);
    const last = readActivity(plan.context.repo, this.id)?.own_agent;
    this.lastAgent = last;
    this.agentFor = (choice) => (choice ? agentNamed(choice, plan.config) : plan.ownAgent(last));
    const worktree = findHome(plan, state);
    assertNotDriven(plan.context.repo, this.id, state.status === "open" ? worktree : undefined);
    this.unlock = lockRun(plan.context.repo, this.id);
    const first = { agent: "", own_agent: plan.input.agent ?? last, usage: usageOf(plan, run) };
    const context = { ...plan.context, repo: worktree ?? plan.context.repo, warnings: [] };
    this.monitor = new Monitor(context, state, plan.limits, plan.audience, first);
    const steps = {
      enter: () => this.enter(),
      recheck: async () => withGates(await this.enter(), state, undefined, (at) => recheck(at, { run_id: this.id })),
      inTurn: <Value>(work: () => Promise<Value>) => inTurn(this.monitor, plan, state, undefined, work),
      note: (text: string) => this.monitor.note("plain", text),
    };
    this.delivery = this.branch ? new Delivery(plan, state, this.branch, this.warnings, steps) : undefined;
  }

  /** Until the run ends, waits for a person, or cannot go on. */
  async work(): Promise<Envelope> {
    try {
      await this.delivery?.catchUp();
      let answer = await this.step(MOVED);
      while (answer === MOVED || AT_WORK.includes(answer.state)) answer = await this.step(answer);
      return answer;
    } catch (error) {
      return this.stoppedBy(error);
    }
  }

  /** Goes on from `work`, for as long as a repair or a person's decision gives the agent more to do. */
  async toTheEnd(first: Envelope): Promise<Driven> {
    try {
      for (let answer = first; ; answer = await this.plan.asJob(() => this.work())) {
        const delivered = await this.plan.asDelivery(() => this.deliver(answer));
        const last = delivered === MOVED ? MOVED : await this.awaitPerson(delivered);
        if (last !== MOVED) return await this.finish(last);
      }
    } finally {
      this.monitor.close();
      this.unlock();
    }
  }

  private async deliver(answer: Envelope): Promise<OrMoved<Envelope>> {
    if (!this.delivery || (answer.state !== "done" && answer.state !== "awaiting_approval")) return answer;
    try {
      if ((await this.delivery.deliver()) === MOVED) return MOVED;
      return answer;
    } catch (error) {
      return this.stoppedBy(error);
    }
  }

  private async awaitPerson(driven: Envelope): Promise<OrMoved<Envelope>> {
    const { monitor } = this;
    const { audience, input, caller } = this.plan;
    const isWaiting = driven.state === "awaiting_approval" || driven.state === "paused";
    if (!isWaiting || (!input.keep_waiting && !audience.ask)) return driven;
    const ask = driven.state === "awaiting_approval" ? audience.ask : undefined;
    try {
      const before = await this.state();
      if (standing(before) !== driven.state) return MOVED;
      const hasMoved = hasMovedFrom(before);
      await monitor.during({ phase: "waiting" }, hasMoved, async (signal) => {
        await ask?.({ ...caller, signal }, driven);
        if (ask && !input.keep_waiting) return;
        const where = driven.canvas_command ?? driven.canvas_url;
        if (!signal.aborted) monitor.note("plain", `Waiting for a person: ${where}`);
        while (await idle(signal)) await openRun(caller, this.id, { fetch: true });
      });
      return hasMoved(await this.state()) ? MOVED : driven;
    } catch (error) {
      return this.stoppedBy(error);
    }
  }

  private async finish(last: Envelope): Promise<Driven> {
    const { plan } = this;
    this.monitor.close(last.error);
    const run = await loadRun(plan.context.repo, this.id);
    const warnings = [...new Set([...(plan.isBatch ? [] : plan.context.warnings), ...this.warnings])];
    const facts = { verified: this.delivery?.isVerified || undefined, usage: this.monitor.usage };
    return outcomeOf(plan, run, { ...last, ...facts, warnings: warnings.length > 0 ? warnings : undefined });
  }

  /** Acts on the run's last answer, or asks for one. */
  private async step(last: OrMoved<Envelope>): Promise<OrMoved<Envelope>> {
    const state = await this.state();
    const answer = last === MOVED ? await this.claim(state) : await this.act(state);
    if (answer === MOVED || !answer.error) return answer;
    if (hasMovedFrom(state)(await this.state())) return MOVED;
    throw TgpError.from(answer.error);
  }

  private async claim(state: RunState): Promise<OrMoved<Envelope>> {
    // A run with nothing to do needs no worktree.
    if (this.branch && !hasWork(state)) return envelope(this.monitor.context, { state });
    const runsByItself = state.tasks.some((task) => definitionOf(state, task).auto);
    return withGates(await this.enter(), runsByItself ? state : undefined, undefined, (caller) =>
      next(caller, { run_id: this.id }),
    );
  }

  private async act(state: RunState): Promise<OrMoved<Envelope>> {
    const setting = await this.enter();
    const { context } = setting;
    const assignment = assignmentOf(context, state);
    const own = automaticReport(context, state) ?? automaticRecheck(context, state);
    if (own) return reportReply(setting, state, own.task, { kind: "report", result: own.report.result });
    if (assignment) {
      await this.plan.assertAgentsReady(state.workflow, this.lastAgent);
      return workTask(setting, state, assignment);
    }
    // Other workers hold the open tasks.
    const isTaken = standing(state) === "work" && !state.tasks.some(({ status }) => status === "pending");
    if (isTaken) await this.monitor.during({ phase: "waiting" }, hasMovedFrom(state), idle);
    return MOVED;
  }

  /** The run's worktree, which is made if need be. */
  private async enter(): Promise<TaskSetting> {
    if (this.setting) return this.setting;
    const { plan, monitor, id, branch, agentFor } = this;
    const home: Home = await openHome(plan, await this.state(), this.warnings);
    monitor.context = home.context;
    const watch = branch ? () => watchTurn(home.context, plan.context.repo, id, branch) : undefined;
    this.setting = { ...home, plan, monitor, limits: plan.limits, agentFor, watchTurn: watch };
    return this.setting;
  }

  private async state(): Promise<RunState> {
    return (await loadRun(this.plan.context.repo, this.id)).state;
  }

  private async stoppedBy(error: unknown): Promise<Envelope> {
    const { context } = this.monitor;
    const cause = refusalOf(error, context.repo);
    const goOn =
      cause.hint.includes(` run ${this.id}`) || cause.code === "WRONG_WORKTREE" ? "" : `To go on: tgp run ${this.id}`;
    const hint = [cause.hint, goOn].filter(Boolean).join("\n");
    return envelope(context, { state: await this.state(), error: { ...cause, hint } });
  }
}

function hasMovedFrom(before: RunState): (state: RunState) => boolean {
  const position = (state: RunState): string => [standing(state), ...state.tasks.map(({ turn }) => turn)].join();
  return (state) => position(state) !== position(before);
}

/** False if it was cut short. */
function idle(signal: AbortSignal): Promise<boolean> {
  return pause(ASK_AGAIN_MS, true, { signal }).catch(() => false);
}
