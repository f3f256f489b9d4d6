import type { Caller } from "../app/call/context.ts";
import { failure } from "../app/call/failures.ts";
import type { AnyInput } from "../app/table/commands.ts";
import { perform } from "../app/table/use-cases.ts";
import type { Envelope } from "../run/views/envelope.ts";
import { agentMarker, type Env, shellConversation } from "../system/environment.ts";
import { isTerminal, write } from "../system/fast/output.ts";
import { envelopeReply, refusalReply } from "./envelope.ts";
import { HANDLERS } from "./handlers.ts";
import { type Call, parseCall } from "./parse.ts";
import { type Reply, styleFor, type Terminal } from "./reply.ts";

type AnyHandler = (caller: Caller, input: AnyInput, terminal: Terminal) => Promise<Reply>;

// Ctrl-C ends the gates that these started. A `next` that only waits on them leaves them running.
const RUNS_GATES = ["done", "check", "recheck", "signoff"];

export async function runCli(args: string[]): Promise<number> {
  const onTerminal = isTerminal(1) && !agentMarker(process.env);
  const terminal: Terminal = {
    pretty: args.includes("--pretty") || (onTerminal && !args.includes("--json")),
    json: args.includes("--json"),
    style: styleFor(process.env, onTerminal),
  };
  let reply: Reply;
  try {
    const call = parseCall(args);
    if (!call) return 0;
    terminal.json = call.json;
    terminal.pretty = !call.json && (call.pretty || onTerminal);
    reply = await replyTo(call, terminal, onTerminal);
  } catch (error) {
    reply = refusalReply(failure(error));
  }
  if (reply.pretty && (terminal.pretty || !reply.json)) write(1, `${await reply.pretty(terminal.style)}\n`);
  else if (reply.json) write(1, `${JSON.stringify(reply.json)}\n`);
  return reply.exit ?? 0;
}

async function replyTo(call: Call, terminal: Terminal, onTerminal: boolean): Promise<Reply> {
  const { spec, input, cwd } = call;
  // Reading process.env is a call into the system each time, so it is copied once.
  const caller: Caller = {
    cwd,
    env: { ...process.env },
    worker: input.worker,
    interactive: onTerminal && isTerminal(0),
  };
  const conversation = shellConversation(caller.env);
  if (conversation) await noteCall(conversation, call, caller.env);
  if (RUNS_GATES.includes(spec.name)) {
    const interrupt = new AbortController();
    process.once("SIGINT", () => interrupt.abort("interrupt"));
    caller.signal = interrupt.signal;
  }
  const progress =
    onTerminal && isTerminal(2) ? new (await import("./progress.ts")).ProgressView(terminal.style) : undefined;
  if (onTerminal) caller.defaultWaitS = Number.POSITIVE_INFINITY;
  caller.onProgress = progress && ((running) => progress.show(running));
  caller.onProgressEnd = () => progress?.clear();
  try {
    const handler = (await HANDLERS[spec.name]?.())?.handle as AnyHandler | undefined;
    if (handler) return await handler(caller, input, terminal);
    return envelopeReply((await perform(spec.name, caller, input)) as Envelope);
  } finally {
    progress?.clear();
  }
}

/** Tells the agents' hooks which run this conversation works on. */
async function noteCall(conversation: string, { spec, input, cwd }: Call, env: Env): Promise<void> {
  const { noteShellWork, WORK_COMMANDS } = await import("../hooks/agent/conversations.ts");
  if (!WORK_COMMANDS.includes(spec.name)) return;
  const worker = input.worker ?? env.TGP_WORKER;
  noteShellWork(env, conversation, { folder: cwd, run: input.run_id, worker, via: "shell" });
}
