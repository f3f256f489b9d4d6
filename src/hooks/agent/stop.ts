// Keeps the conversation that works a run from ending its turn while it has an open task.

import type { TaskState } from "../../run/state.ts";
import { hasWork, isAtHome, isHeldBy } from "../../run/steps/leases.ts";
import { listed } from "../../run/text.ts";
import { worktreeId } from "../../store/local.ts";
import type { Env } from "../../system/environment.ts";
import {
  type ConversationNote,
  forgetConversation,
  isDriven,
  readConversation,
  recentConversations,
  saveConversation,
} from "./conversations.ts";
import { holdReply, type Payload } from "./payload.ts";
import { type Work, workOf } from "./work.ts";

/** In one turn, for as long as the run stands still. Some agents have no bound of their own. */
export const MOST_HOLDS = 3;

export async function agentStop(payload: Payload, cwd: string, env: Env): Promise<object | undefined> {
  const conversation = readConversation(env, payload.conversation);
  if (!conversation || isDriven(env)) return undefined;
  if (payload.aborted) forgetConversation(env, conversation.id);
  if (payload.aborted || payload.waiting) return undefined;

  const work = await workOf(conversation, cwd, env);
  const tasks = work ? openTasks(work) : [];
  const [first] = tasks;
  if (!work || !first || (await isSuperseded(conversation, work.state.id, env))) return undefined;

  const { state, context } = work;
  const position = [state.id, ...tasks.map(({ id, attempts }) => `${id}:${attempts}`), state.marks.length].join(" ");
  const { holds } = conversation;
  const isNewTurn = payload.continued === false && holds?.renews;
  const count = holds?.position === position && !isNewTurn ? holds.count + 1 : 1;
  // Some agents report every stop as the first of its turn, which would reset the count for ever. So that is
  // believed only once the agent has reported a repeated stop, or has been let go.
  const renews = payload.continued === true || count > MOST_HOLDS;
  saveConversation(env, { ...conversation, run: state.id, holds: { position, count, renews } });
  if (count > MOST_HOLDS) return undefined;
  // A count that cannot be saved would never reach its bound.
  const saved = readConversation(env, conversation.id)?.holds;
  if (saved?.position !== position || saved.count < count) return undefined;
  return holdReply(
    payload.host,
    `tgp run ${state.id} still has open work for you: ${listed(tasks.map(({ id }) => id))}. ` +
      `Go on with it: ${context.syntax.next(state.id)}\n` +
      `If it cannot be done, say why: ${context.syntax.fail(state.id, first.id)}\n` +
      "If the user told you to stop, or you need an answer from them, say so and stop.",
  );
}

/** What `next` would give this worker now. */
function openTasks({ state, context }: Work): TaskState[] {
  if (!hasWork(state) || !isAtHome(state, worktreeId(context.repo))) return [];
  const held = state.tasks.filter((task) => isHeldBy(task, context.worker));
  return held.length > 0 ? held : state.tasks.filter((task) => task.status === "pending");
}

/** Whether another conversation has since taken up the same work. */
async function isSuperseded(own: ConversationNote, runId: string, env: Env): Promise<boolean> {
  for (const other of recentConversations(env).filter(({ at, worker }) => at > own.at && worker === own.worker)) {
    if (other.run !== undefined && !runId.startsWith(other.run)) continue;
    if ((await workOf(other, other.folder, env))?.state.id === runId) return true;
  }
  return false;
}
