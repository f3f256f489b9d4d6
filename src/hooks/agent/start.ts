// Tells a new, resumed or compacted conversation where the work stands, or which workflows it can start.
// The text states facts, since agents are wary of orders that arrive this way.
import { type Context, openContext } from "../../app/call/context.ts";
import { envelope } from "../../app/call/open-run.ts";
import { orError, TgpError } from "../../run/errors.ts";
import { listed, oneLine } from "../../run/text.ts";
import type { TaskView } from "../../run/views/envelope.ts";
import type { Env } from "../../system/environment.ts";
import { runsHere } from "../../worktree/current-run.ts";
import { isDriven, readConversation } from "./conversations.ts";
import { contextReply, type HookFormat, type Payload } from "./payload.ts";
import { type Work, workOf } from "./work.ts";

const MOST_BYTES = 2000;
const TWINS = "The tgp_* MCP tools do the same as these commands.";

export async function agentStart(payload: Payload, cwd: string, env: Env): Promise<object | undefined> {
  if (isDriven(env)) return undefined;
  const conversation = readConversation(env, payload.conversation);
  const own = conversation && (await workOf(conversation, cwd, env));
  if (own?.state.status === "open") return fitted(payload.host, runBrief(own, "This conversation works on it."));

  const opened = orError(() => openContext({ cwd, env }));
  if (opened instanceof TgpError) {
    return opened.code === "TGP_TOO_OLD" ? contextReply(payload.host, `Tell the user: ${opened.message}`) : undefined;
  }
  const { context } = opened;
  const open = (await runsHere(context.repo)).map(({ state }) => state).filter(({ status }) => status === "open");
  const [state, ...others] = open;
  if (!state) return fitted(payload.host, await offer(context));
  const otherIds = others.map(({ id }) => id);
  const more = others.length > 0 ? ` Also open here: ${listed(otherIds, 3)}.` : "";
  const whose = `It concerns this conversation only if the user asks for that work. ${TWINS}${more}`;
  return fitted(payload.host, runBrief({ context, state }, whose));
}

/** A text in which no quoted part is longer than `room` characters. */
type Brief = (room: number) => string;

function fitted(host: HookFormat, brief: Brief): object {
  for (let room = MOST_BYTES; ; room = Math.floor(room * 0.8)) {
    const text = brief(room);
    // Some replies hold the text twice, but an agent reads only one copy, so measure a reply that has it once.
    const bytes = Buffer.byteLength(JSON.stringify(contextReply("claude", text)));
    if (bytes < MOST_BYTES || room < 10) return contextReply(host, text);
  }
}

function runBrief({ context, state }: Work, whose: string): Brief {
  const { tasks, progress, state: standing, workdir } = envelope(context, { state });
  const [first, ...rest] = tasks;
  const otherIds = rest.map(({ task_id }) => task_id);
  const standingLines = (room: number): string[] => {
    if (standing !== "work" || !first) {
      const awaited = standing === "wait" ? "other workers" : "a person";
      return [`Its state is ${standing}: it waits for ${awaited}, not for this agent.`];
    }
    return [...taskLines(first, room), ...(rest.length > 0 ? [`Other open tasks: ${listed(otherIds, 3)}.`] : [])];
  };
  return (room) =>
    [
      `tgp run ${state.id} is open in ${workdir}: "${oneLine(state.title, Math.min(room, 200))}", ` +
        `${progress.completed} of ${progress.total} tasks done. ${whose}`,
      ...standingLines(room),
      `This call gives the open tasks in full, and how to report them: ${context.syntax.next(state.id)}`,
    ].join("\n");
}

function taskLines(task: TaskView, room: number): string[] {
  const parts = [
    [`Its open task is ${task.task_id}`, `${task.title}. ${task.description}`],
    ["Done when", task.done_when],
    ["It was sent back with", task.feedback],
    ["Its last report failed", task.last_gate?.map(({ label, detail }) => `${label} (${detail})`).join("; ")],
  ];
  return parts.flatMap(([label, text]) => (text ? `${label}: ${oneLine(text, room)}` : []));
}

async function offer({ cwd, env, repo }: Context): Promise<Brief> {
  const { templates } = await (await import("../../app/project/templates.ts")).listTemplates({ cwd, env });
  // Where the project has workflows of its own, its CI trusts no others.
  const { nameOf, projectWorkflows } = await import("../../workflow/find.ts");
  const ownNames = projectWorkflows(repo).map(({ name }) => nameOf(name));
  const own = templates.filter(({ name }) => ownNames.includes(name));
  const offered = own.length > 0 ? own : templates;
  return (room) => {
    const shown = offered.slice(0, Math.min(12, Math.ceil(room / 10)));
    return [
      "Changes to this repository go through tgp, which checks each step with gates. No run is open here. The workflows:",
      ...shown.map(
        ({ name, title, description }) => `- ${oneLine(`${name}: ${description || title}`, Math.min(room, 200))}`,
      ),
      ...(offered.length > shown.length ? [`- and ${offered.length - shown.length} more: tgp workflows`] : []),
      `A run is started before the first edit, with: tgp start <workflow> --title "<the change>"`,
      TWINS,
    ].join("\n");
  };
}
