// One task, from its first prompt until it is no longer the agent's to work on.
import { type Assignment, assignmentOf } from "../app/agent/assignment.ts";
import { done } from "../app/agent/done.ts";
import { fail, skip } from "../app/agent/fail-skip-heartbeat.ts";
import type { ErrorCode } from "../run/errors.ts";
import type { RunState } from "../run/state.ts";
import { listed, shortened } from "../run/text.ts";
import type { Envelope } from "../run/views/envelope.ts";
import { watchTurn } from "./branch/guard.ts";
import { Conversation } from "./conversation.ts";
import { MOVED, type Monitor, type OrMoved } from "./monitor.ts";
import { promptFor } from "./prompts.ts";
import { type AgentReply, readReply } from "./reply.ts";

/** The refusals that the agent can fix. */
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
export async function workTask(monitor: Monitor, state: RunState, first: Assignment): Promise<OrMoved<Envelope>> {
  const { context } = await monitor.enter();
  const { task } = first;
  const agent = monitor.plan.agentFor(first.agent, monitor.lastAgent);
  const conversation = new Conversation(monitor, task.task_id, agent);
  monitor.note("plain", `${task.task_id}: ${task.title} (${agent.label})`);
  let assignment = first;
  let refusals: string[] = [];
  let result = "";
  try {
    // The engine counts only the reports that it could not parse.
    while (refusals.length < state.workflow.settings.max_report_errors) {
      if (assignment.needsAuthor && refusals.length === 0 && (await askAuthorToFix(monitor, assignment)) === MOVED)
        return MOVED;
      const { text, objection } = await takeTurn(monitor, conversation, assignment, refusals.at(-1));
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
      const answer = await reportReply(monitor, state, task.task_id, reply, conversation);
      if (answer === MOVED) return MOVED;
      const refusal = answer.error && OF_THE_REPORT.includes(answer.error.code) ? answer.error : undefined;
      refusals = refusal ? [...refusals, refusal.message] : [];
      if (!refusal && !(answer.state === "gate_failed" && answer.report?.task_id === task.task_id)) return answer;

      const again = assignmentOf(context, await monitor.state());
      if (again?.task.task_id !== task.task_id) return answer;
      assignment = again;
    }
    const why = `${refusals.length} malformed reports in a row. The last: ${refusals.at(-1)}`;
    return await reportReply(monitor, state, task.task_id, { kind: "cannot", why }, conversation);
  } finally {
    await conversation.close();
  }
}

/** The `objection` is to what the agent did with git, and is made before any gate runs. */
async function takeTurn(
  monitor: Monitor,
  conversation: Conversation,
  assignment: Assignment,
  refusal?: string,
): Promise<{ text: OrMoved<string>; objection?: string }> {
  const { branch } = monitor;
  const look = branch ? watchTurn(monitor.context, monitor.plan.context.repo, monitor.id, branch) : undefined;
  const text = await conversation
    .ask(assignment, promptFor(assignment, conversation.limitsInWords(assignment), refusal))
    .catch((error) => {
      look?.();
      throw error;
    });
  return { text, objection: look?.() };
}

/** Has the run's own agent fix what failed. The reviewing agent must not, or it would then judge its own edits. */
async function askAuthorToFix(monitor: Monitor, assignment: Assignment): Promise<OrMoved<string>> {
  const { task, needs } = assignment;
  const fixing = { ...assignment, readOnly: false, needs: { ...needs, verdict: false } };
  const author = new Conversation(monitor, `${task.task_id}.mend`, monitor.plan.agentFor(undefined, monitor.lastAgent));
  return (await takeTurn(monitor, author, fixing).finally(() => author.close())).text;
}

/** Reports a reply, as the agent would have. Without a conversation, the report is tgp's own. */
export function reportReply(
  monitor: Monitor,
  state: RunState,
  task_id: string,
  reply: AgentReply,
  conversation?: Conversation,
): Promise<OrMoved<Envelope>> {
  const run_id = state.id;
  return monitor.withGates(state, task_id, async (caller) => {
    const spending = { ...caller, spent: conversation && { task: task_id, spend: conversation.spend } };
    const why = reply.kind === "report" ? "" : shortened(reply.why, MOST_REASON);
    const answer = await (reply.kind === "report"
      ? done(spending, { run_id, task_id, result: reply.result, report: reply.report })
      : { skip, cannot: fail }[reply.kind](spending, { run_id, task_id, reason: why, error: why }));
    const { error } = answer;
    // Any other refusal was not of the reply, which is kept for when the run goes on.
    if (!error || OF_THE_REPORT.includes(error.code)) conversation?.settle(!error || error.code === "REPORT_INVALID");
    if (!caller.signal?.aborted) tell(monitor, task_id, reply, answer);
    return answer;
  });
}

function tell(monitor: Monitor, id: string, reply: AgentReply, { error, report }: Envelope): void {
  const unmet = report?.gate_results.filter(({ passed }) => passed === false).map(({ label }) => label) ?? [];
  if (report && report.task_id !== id) monitor.note("good", `${id} passed its gates`);
  if (error) monitor.note("bad", `${id}: ${error.message}`);
  else if (reply.kind === "skip") monitor.note("plain", `${id} was skipped: ${reply.why}`);
  else if (reply.kind === "cannot") monitor.note("bad", `${id} cannot be done: ${reply.why}`);
  else if (unmet.length > 0) monitor.note("bad", `${report?.task_id} failed its gates: ${listed(unmet)}`);
  else if (report?.status === "awaiting_approval") monitor.note("plain", `${id} waits for a person`);
  else monitor.note("good", `${id} passed its gates`);
}
