// Which run each conversation last worked on. An agent's hooks fire for every conversation in the folder,
// and only this tells the one that works a run from the others. It is kept by the user, not by the
// repository, because a conversation moves between worktrees and `agent-tool` has no time to ask git.
import { readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { isRunId } from "../../store/refs.ts";
import { type Env, tgpHome } from "../../system/environment.ts";
import { readDisposable, writeDisposable } from "../../system/files.ts";

/** A call to tgp that takes or reports work. */
export interface WorkCall {
  folder: string;
  /** The run's id or a prefix of it, if the call gave one. */
  run?: string;
  worker?: string;
  via: "shell" | "tools";
}

export interface ConversationNote extends WorkCall {
  id: string;
  /** When it made that call, in milliseconds since 1970. */
  at: number;
  /** How often it has been kept from stopping in this turn, since the run last moved on. */
  holds?: {
    position: string;
    count: number;
    /** Whether a stop that the agent calls its turn's first starts the count anew. */
    renews?: boolean;
  };
}

export const WORK_COMMANDS = ["start", "next", "done", "fail", "skip", "heartbeat", "check", "recheck"];

const JUST_NOW_MS = 2000;
const KEPT_MS = 14 * 24 * 3600 * 1000;

/** Under `tgp run`, tgp gives the agent its task and takes its last message as the report. */
export function isDriven(env: Env): boolean {
  return Boolean(env.TGP_DRIVEN);
}

export function readConversation(env: Env, id: string | undefined): ConversationNote | undefined {
  return id === undefined ? undefined : read(fileOf(env, id));
}

export function saveConversation(env: Env, conversation: ConversationNote): void {
  writeDisposable(fileOf(env, conversation.id), JSON.stringify(conversation));
}

export function noteWork(env: Env, id: string, work: WorkCall, earlier = readConversation(env, id)): void {
  if (isDriven(env)) return;
  const run = work.run && isRunId(work.run) ? work.run : undefined;
  saveConversation(env, { ...work, id, run, at: Date.now(), holds: earlier?.holds });
}

/** For a call that `agent-tool` did not see, as from a script. Some agents name the conversation in their shell. */
export function noteShellWork(env: Env, id: string, work: WorkCall): void {
  const earlier = readConversation(env, id);
  const wasSeen = earlier && earlier.worker === work.worker && Math.abs(Date.now() - earlier.at) < JUST_NOW_MS;
  if (!wasSeen || earlier.run !== work.run) noteWork(env, id, work, earlier);
}

export function forgetConversation(env: Env, id: string): void {
  rmSync(fileOf(env, id), { force: true });
}

/** Also deletes the notes of conversations that have long been inactive. */
export function recentConversations(env: Env): ConversationNote[] {
  return readdirSync(folderOf(env)).flatMap((name) => {
    const conversation = read(join(folderOf(env), name));
    if (conversation && conversation.at < Date.now() - KEPT_MS) forgetConversation(env, conversation.id);
    return conversation ?? [];
  });
}

function read(file: string): ConversationNote | undefined {
  const conversation = readDisposable<ConversationNote>(file);
  return typeof conversation?.folder === "string" ? conversation : undefined;
}

function folderOf(env: Env): string {
  return join(tgpHome(env), "conversations");
}

function fileOf(env: Env, id: string): string {
  return join(folderOf(env), `${id.replace(/[^\w-]/g, "_").slice(-200)}.json`);
}
