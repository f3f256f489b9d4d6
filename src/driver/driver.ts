// Drives one run: gives each task to its agent, and waits where a person must decide.
import { setTimeout as pause } from "node:timers/promises";
import { assignmentOf } from "../app/agent/assignment.ts";
import { automaticReport } from "../app/agent/automatic.ts";
import { next } from "../app/agent/next.ts";
import { automaticRecheck } from "../app/agent/submit.ts";
import { refusalOf } from "../app/call/failures.ts";
import { envelope, openRun } from "../app/call/open-run.ts";
import { type ErrorCode, TgpError } from "../run/errors.ts";
import { definitionOf } from "../run/rules/task-gates.ts";
import type { RunState } from "../run/state.ts";
import { hasWork } from "../run/steps/leases.ts";
import type { Envelope } from "../run/views/envelope.ts";
import { standing } from "../run/views/summary.ts";
import { loadRun, type StoredRun } from "../store/runs.ts";
import { Delivery } from "./branch/deliver.ts";
import { driverOf } from "./locks.ts";
import { MOVED, Monitor, type OrMoved } from "./monitor.ts";
import { type Driven, outcomeOf } from "./outcome.ts";
import type { Plan } from "./plan.ts";
import { reportReply, workTask } from "./work-task.ts";

/** A run to drive, or what a list shows instead. */
export type RunToDrive<Instead = Driven | undefined> = { run: StoredRun } | { instead: Instead };

type Begun = { monitor: Monitor; delivery: Delivery | undefined; answer: Envelope };

/** How often a run that waits is asked for work: a lease may have run out, or another clone have decided. */
const ASK_AGAIN_MS = 10_000;
const AT_WORK: Envelope["state"][] = ["work", "gate_failed", "wait", "checking"];
/** After these, the same call would only stop again. */
const FINAL: ErrorCode[] = ["WRONG_WORKTREE", "RUN_DONE", "RUN_ABORTED"];

/** `find` gives the run, making it if need be. A run that waits for a person does not count towards `--jobs`. */
export async function drive<Instead = never>(
  plan: Plan,
  find: () => Promise<RunToDrive<Instead>>,
): Promise<Driven | Instead> {
  const begun = await plan.inAgentSlot(async (): Promise<Begun | { instead: Instead | Driven }> => {
    const found = await find();
    if ("instead" in found) return found;
    const { run } = found;
    const other = plan.isBatch && driverOf(plan.context.repo, run.state.id);
    if (other) return { instead: outcomeOf(plan, run, { left: `driven by process ${other}` }) };
    const monitor = new Monitor(plan, run);
    const { branch } = monitor;
    const delivery = branch ? new Delivery(plan, run.state, branch, monitor.context.warnings, monitor) : undefined;
    return { monitor, delivery, answer: await work(monitor, delivery) };
  });
  if ("instead" in begun) return begun.instead;

  const { monitor, delivery } = begun;
  try {
    // A repair or a person's decision may give the agent more to do.
    for (let { answer } = begun; ; answer = await plan.inAgentSlot(() => work(monitor, delivery))) {
      const last = await deliverAndWait(monitor, delivery, answer).catch((error) => stoppedBy(monitor, error));
      if (last === MOVED) continue;
      monitor.close(last.error);
      const warnings = [...new Set([...(plan.isBatch ? [] : plan.context.warnings), ...monitor.context.warnings])];
      const facts = { verified: delivery?.isVerified || undefined, usage: monitor.usage };
      const run = await loadRun(plan.context.repo, monitor.id);
      return outcomeOf(plan, run, { ...last, ...facts, warnings: warnings.length > 0 ? warnings : undefined });
    }
  } finally {
    monitor.close();
  }
}

/** Until the run ends, waits for a person, or cannot go on. */
async function work(monitor: Monitor, delivery: Delivery | undefined): Promise<Envelope> {
  try {
    await delivery?.catchUp();
    let answer: OrMoved<Envelope> = MOVED;
    while (answer === MOVED || AT_WORK.includes(answer.state)) {
      const state = await monitor.state();
      answer = answer === MOVED ? await claim(monitor, state) : await act(monitor, state);
      if (answer === MOVED || !answer.error) continue;
      if (!hasMovedFrom(state)(await monitor.state())) throw TgpError.from(answer.error);
      answer = MOVED;
    }
    return answer;
  } catch (error) {
    return stoppedBy(monitor, error);
  }
}

async function claim(monitor: Monitor, state: RunState): Promise<OrMoved<Envelope>> {
  // A run with nothing to do needs no worktree.
  if (monitor.branch && !hasWork(state)) return envelope(monitor.context, { state });
  const runsByItself = state.tasks.some((task) => definitionOf(state, task).auto);
  return monitor.withGates(runsByItself ? state : undefined, undefined, (caller) => next(caller, { run_id: state.id }));
}

async function act(monitor: Monitor, state: RunState): Promise<OrMoved<Envelope>> {
  const { context } = await monitor.enter();
  const assignment = assignmentOf(context, state);
  const own = automaticReport(context, state) ?? automaticRecheck(context, state);
  if (own) return reportReply(monitor, state, own.task, { kind: "report", result: own.report.result });
  if (assignment) {
    await monitor.plan.assertAgentsReady(state.workflow, monitor.lastAgent);
    return workTask(monitor, state, assignment);
  }
  // Other workers hold the open tasks.
  const isTaken = standing(state) === "work" && !state.tasks.some(({ status }) => status === "pending");
  if (isTaken) await monitor.during({ phase: "waiting" }, hasMovedFrom(state), waitToAskAgain);
  return MOVED;
}

async function deliverAndWait(
  monitor: Monitor,
  delivery: Delivery | undefined,
  answer: Envelope,
): Promise<OrMoved<Envelope>> {
  const { plan } = monitor;
  const { watcher, input, caller } = plan;
  const needsApproval = answer.state === "awaiting_approval";
  if (delivery && (needsApproval || answer.state === "done")) {
    const delivered = await plan.inCommitSlot(() => delivery.deliver()).catch((error) => stoppedBy(monitor, error));
    if (delivered === MOVED) return MOVED;
    answer = delivered ?? answer;
  }
  const isWaiting = answer.state === "awaiting_approval" || answer.state === "paused";
  if (!isWaiting || (!input.keep_waiting && !watcher.ask)) return answer;

  const ask = answer.state === "awaiting_approval" ? watcher.ask : undefined;
  const before = await monitor.state();
  if (standing(before) !== answer.state) return MOVED;
  const hasMoved = hasMovedFrom(before);
  await monitor.during({ phase: "waiting" }, hasMoved, async (signal) => {
    await ask?.({ ...caller, signal }, answer);
    if (ask && !input.keep_waiting) return;
    if (!signal.aborted) monitor.note("plain", `Waiting for a person: ${answer.canvas_command ?? answer.canvas_url}`);
    while (await waitToAskAgain(signal)) await openRun(caller, monitor.id, { fetch: true });
  });
  return hasMoved(await monitor.state()) ? MOVED : answer;
}

async function stoppedBy(monitor: Monitor, error: unknown): Promise<Envelope> {
  const { context, id } = monitor;
  const cause = refusalOf(error, context.repo);
  const goOn = FINAL.includes(cause.code) ? "" : `To go on: tgp run ${id}`;
  const hint = [cause.hint, goOn].filter(Boolean).join("\n");
  return envelope(context, { state: await monitor.state(), error: { ...cause, hint } });
}

function hasMovedFrom(before: RunState): (state: RunState) => boolean {
  const position = (state: RunState): string => [standing(state), ...state.tasks.map(({ turn }) => turn)].join();
  return (state) => position(state) !== position(before);
}

/** False if it was cut short. */
function waitToAskAgain(signal: AbortSignal): Promise<boolean> {
  return pause(ASK_AGAIN_MS, true, { signal }).catch(() => false);
}
