// One task, from its first prompt until it is no longer the agent's to work on.
import { type Assignment, assignmentOf } from "../app/agent/assignment.ts";
import { done } from "../app/agent/done.ts";
import { fail, skip } from "../app/agent/fail-skip-heartbeat.ts";
import type { Caller, InJob } from "../app/call/context.ts";
import { runsCommand } from "../gates/registry.ts";
import type { ErrorCode } from "../run/errors.ts";
import type { RunState } from "../run/state.ts";
import { listed, shortened } from "../run/text.ts";
import type { Envelope } from "../run/views/envelope.ts";
import { loadRun } from "../store/runs.ts";
import type { Agent } from "./agents/agent.ts";
import { Conversation, type Setting } from "./conversation.ts";
import { tryTurn, waitForTurn } from "./locks.ts";
import { MOVED, type Monitor, type OrMoved } from "./monitor.ts";
import type { Plan } from "./plan.ts";
import { promptFor } from "./prompts.ts";
import { type Reply, readReply } from "./reply.ts";

export interface TaskSetting extends Setting {
  caller: Caller;
  plan: Plan;
  /** Set where the run has a branch of its own. */
  watchTurn?: () => () => string | undefined;
  /** Without a choice, the run's own agent. */
  agentFor: (choice: string | undefined) => Agent;
}

/** The refusals that the agent can mend. */
const OF_THE_REPORT: ErrorCode[] = [
  "REPORT_INVALID",
  "RESULT_REQUIRED",
  "OUTPUT_REQUIRED",
  "BAD_OUTPUT",
  "ARTIFACT_NOT_FOUND",
  "NOT_SKIPPABLE",
  "LIMIT_EXCEEDED",
  "WORKTREE_NOT_READY",
];
const MOST_REASON = 10_000;

/** Gives the answer to its last report. */
export async function workTask(setting: TaskSetting, state: RunState, first: Assignment): Promise<OrMoved<Envelope>> {
  const { context, monitor } = setting;
  const { run_id, task } = first;
  const agent = setting.agentFor(first.agent);
  const conversation = new Conversation(setting, run_id, task.task_id, agent);
  monitor.note("plain", `${task.task_id}: ${task.title} (${agent.label})`);
  let assignment = first;
  let refusals: string[] = [];
  let result = "";
  try {
    // The engine counts only the reports that it could not parse.
    while (refusals.length < state.workflow.settings.max_report_errors) {
      if (assignment.needsAuthor && refusals.length === 0 && (await mend(setting, assignment)) === MOVED) return MOVED;
      const { text, objection } = await takeTurn(setting, conversation, assignment, refusals.at(-1));
      if (text === MOVED) return MOVED;
      const reply = readReply(text);
      if (reply.kind === "report") {
        // Asked for a block that it left out, an agent may send only that.
        reply.result ||= refusals.length > 0 ? result : "";
        result = reply.result;
      }
      if (objection && reply.kind === "report") {
        conversation.settle(false);
        monitor.note("bad", `${task.task_id}: ${objection}`);
        refusals.push(objection);
        continue;
      }
      const answer = await reportReply(setting, state, task.task_id, reply, conversation);
      if (answer === MOVED) return MOVED;
      const refusal = answer.error && OF_THE_REPORT.includes(answer.error.code) ? answer.error : undefined;
      refusals = refusal ? [...refusals, refusal.message] : [];
      if (!refusal && !(answer.state === "gate_failed" && answer.report?.task_id === task.task_id)) return answer;

      const again = assignmentOf(context, (await loadRun(context.repo, run_id)).state);
      if (again?.task.task_id !== task.task_id) return answer;
      assignment = again;
    }
    const why = `${refusals.length} malformed reports in a row. The last: ${refusals.at(-1)}`;
    return await reportReply(setting, state, task.task_id, { kind: "cannot", why }, conversation);
  } finally {
    await conversation.close();
  }
}

/** The `objection` is to what the agent did with git, and is made before any gate runs. */
async function takeTurn(
  setting: TaskSetting,
  conversation: Conversation,
  assignment: Assignment,
  refusal?: string,
): Promise<{ text: OrMoved<string>; objection?: string }> {
  const look = setting.watchTurn?.();
  const text = await conversation
    .ask(assignment, promptFor(assignment, conversation.limitsInWords(assignment), refusal))
    .catch((error) => {
      look?.();
      throw error;
    });
  return { text, objection: look?.() };
}

/** Has the run's own agent mend what failed, so that the verdict does not come from an author. */
async function mend(setting: TaskSetting, assignment: Assignment): Promise<OrMoved<string>> {
  const { run_id, task, needs } = assignment;
  const mending = { ...assignment, readOnly: false, needs: { ...needs, verdict: false } };
  const author = new Conversation(setting, run_id, `${task.task_id}.mend`, setting.agentFor(undefined));
  return (await takeTurn(setting, author, mending).finally(() => author.close())).text;
}

/** Reports a reply, as the agent would have. Without a conversation, the report is tgp's own. */
export function reportReply(
  setting: TaskSetting,
  state: RunState,
  task_id: string,
  reply: Reply,
  conversation?: Conversation,
): Promise<OrMoved<Envelope>> {
  const run_id = state.id;
  return withGates(setting, state, task_id, async (caller) => {
    const spending = { ...caller, spent: conversation && { task: task_id, spend: conversation.spend } };
    const why = reply.kind === "report" ? "" : shortened(reply.why, MOST_REASON);
    const answer = await (reply.kind === "report"
      ? done(spending, { run_id, task_id, result: reply.result, report: reply.report })
      : { skip, cannot: fail }[reply.kind](spending, { run_id, task_id, reason: why, error: why }));
    const { error } = answer;
    // Any other refusal was not of the reply, which is kept for when the run goes on.
    if (!error || OF_THE_REPORT.includes(error.code)) conversation?.settle(!error || error.code === "REPORT_INVALID");
    if (!caller.signal?.aborted) tell(setting.monitor, task_id, reply, answer);
    return answer;
  });
}

/** Makes a call that may run the gates of `state`, or without one runs none. They end with the driver, or when the run is aborted. */
export function withGates(
  { caller, context, monitor, plan }: TaskSetting,
  state: RunState | undefined,
  task: string | undefined,
  call: (caller: Caller) => Promise<Envelope>,
): Promise<OrMoved<Envelope>> {
  return inTurn(monitor, plan, state, task, () =>
    monitor.during({ phase: "gates", task }, isAborted, async (signal) => {
      const inJob: InJob = { signal, fillsChanged: true, onCommand: (at, gate) => monitor.gateRuns(at, gate) };
      // A job is joined, or started for a task that runs by itself, and only this reason ends one.
      const interrupt = new AbortController();
      signal.addEventListener("abort", () => interrupt.abort("interrupt"));
      const onProgress: Caller["onProgress"] = (running) => monitor.gateRuns(running.task, running.gate);
      const answer = await call({ ...caller, inJob, signal: interrupt.signal, onProgress });
      context.warnings.push(...(answer.warnings ?? []));
      return answer;
    }),
  );
}

/** Does work that may run the project's commands, while no other driver of this clone runs them. */
export async function inTurn<Value>(
  monitor: Monitor,
  { config, context }: Plan,
  state: RunState | undefined,
  task: string | undefined,
  work: () => Promise<Value>,
): Promise<OrMoved<Value>> {
  const hasCommands = state?.workflow.stages.some(({ tasks }) => tasks.some(({ gates }) => gates.some(runsCommand)));
  if (!hasCommands || config.parallel_tests) return work();
  let unlock = tryTurn(context.repo);
  try {
    const wait = async (signal: AbortSignal): Promise<void> => {
      unlock = await waitForTurn(context.repo, signal);
    };
    if (!unlock && (await monitor.during({ phase: "queued", task }, isAborted, wait)) === MOVED) return MOVED;
    return await work();
  } finally {
    unlock?.();
  }
}

function isAborted({ status }: RunState): boolean {
  return status === "aborted";
}

function tell(monitor: Monitor, id: string, reply: Reply, { error, report }: Envelope): void {
  const unmet = report?.gate_results.filter(({ passed }) => passed === false).map(({ label }) => label) ?? [];
  if (report && report.task_id !== id) monitor.note("good", `${id} passed its gates`);
  if (error) monitor.note("bad", `${id}: ${error.message}`);
  else if (reply.kind === "skip") monitor.note("plain", `${id} was skipped: ${reply.why}`);
  else if (reply.kind === "cannot") monitor.note("bad", `${id} cannot be done: ${reply.why}`);
  else if (unmet.length > 0) monitor.note("bad", `${report?.task_id} failed its gates: ${listed(unmet)}`);
  else monitor.note("good", `${id} passed its gates`);
}
