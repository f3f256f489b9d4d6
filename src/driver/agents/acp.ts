// Any agent that speaks the Agent Client Protocol. Its process lasts for the turns of one task.
import { Readable, Writable } from "node:stream";
import type {
  ClientContext,
  InitializeResponse,
  NewSessionResponse,
  PromptResponse,
  SessionUpdate,
  ToolCallUpdate,
} from "@agentclientprotocol/sdk";
import * as z from "zod/mini";
import { LIMITS } from "../../run/limits.ts";
import { VERSION } from "../../system/build.ts";
import { startProcessTree } from "../../system/process-tree.ts";
import { answerRequest } from "../permissions/acp.ts";
import { permissionsInWords } from "../permissions/permissions.ts";
import type { Agent, AgentPlace, Connection, Protocol, Turn, TurnEnd } from "./agent.ts";
import { count, followErrors, unlessAborted, withoutEndlessLines } from "./one-shot.ts";

export const acp: Protocol = {
  knowsCost: true,
  describe: permissionsInWords,
  whyLoggedOut: (agent, place) => new AcpConnection(agent).whyLoggedOut(place),
  connect: (agent) => new AcpConnection(agent),
};

interface Peer {
  agent: ClientContext;
  /** Why its process ended. */
  gone: Promise<string>;
  end: () => Promise<void>;
  /** The conversation that this process has open. */
  session?: string;
  /** Its running cost, which begins anew with each process. */
  costUsd?: number;
}

const KEPT_CALLS = 20;
const AUTH_REQUIRED = -32000;
const protocolError = z.object({ code: z.number(), message: z.string(), data: z.optional(z.unknown()) });
const withUsage = z.object({
  usage: z.object({ inputTokens: count, cachedReadTokens: count, cachedWriteTokens: count, outputTokens: count }),
});

class AcpConnection implements Connection {
  private peer: Peer | undefined;
  /** Set only while a prompt is out, since loading a conversation replays its old messages. */
  private turn: Turn | undefined;
  private message = "";
  /** The latest tool calls, by id. */
  private readonly calls = new Map<string, ToolCallUpdate>();

  constructor(private readonly settings: Agent) {}

  async take(turn: Turn): Promise<TurnEnd> {
    const costBefore = this.peer?.costUsd ?? 0;
    const end = await this.attempt(turn, (peer) => this.prompt(peer, turn));
    const cost = this.peer?.costUsd;
    this.turn = undefined;
    if (end.how !== "replied") await this.close();
    return { ...end, used: { ...end.used, cost_usd: cost && Math.max(0, cost - costBefore) } };
  }

  async whyLoggedOut(place: AgentPlace): Promise<string | undefined> {
    const end = await this.attempt(place, async (peer) => {
      await this.open(peer, place.cwd, undefined);
      return { how: "replied", reply: "" };
    });
    await this.close();
    return end.how === "logged_out" ? end.cause : undefined;
  }

  async close(): Promise<void> {
    await this.peer?.end();
    this.peer = undefined;
  }

  private async attempt(place: AgentPlace, action: (peer: Peer) => Promise<TurnEnd>): Promise<TurnEnd> {
    this.peer ??= await this.start(place);
    const gone = this.peer.gone.then((cause): TurnEnd => ({ how: "faulted", cause }));
    const answered = action(this.peer).catch(async (error: unknown): Promise<TurnEnd> => {
      const refusal = z.safeParse(protocolError, error).data;
      if (refusal) {
        const cause = [refusal.message, JSON.stringify(refusal.data)].filter(Boolean).join(" ");
        return { how: refusal.code === AUTH_REQUIRED || refusal.code === 401 ? "logged_out" : "faulted", cause };
      }
      // The connection broke, and how the process ended says more than that.
      return (await unlessAborted(gone, AbortSignal.timeout(1000))) ?? { how: "faulted", cause: String(error) };
    });
    const end = await unlessAborted(Promise.race([answered, gone]), place.signal);
    return end ?? { how: "faulted", cause: "it was stopped" };
  }

  private async start(place: AgentPlace): Promise<Peer> {
    const { client, ndJsonStream } = await import("@agentclientprotocol/sdk");
    const tree = await startProcessTree([...this.settings.program, ...(this.settings.args ?? [])], place);
    const failure = followErrors(tree, (text) => this.turn?.onActivity(text));
    const connection = client({ name: "tgp" })
      .onNotification("session/update", ({ params }) => this.follow(params.update))
      .onRequest("session/request_permission", ({ params }) =>
        answerRequest({ ...params, toolCall: this.known(params.toolCall) }, this.settings, this.turn),
      )
      .connect(
        ndJsonStream(
          Writable.toWeb(tree.stdin ?? new Writable()),
          Readable.toWeb(tree.stdout.pipe(withoutEndlessLines())),
        ),
      );
    const end = (): Promise<void> => {
      connection.close();
      return tree.end();
    };
    const gone = tree.ending.then(async (ending) => {
      await tree.end();
      return failure(ending);
    });
    return { agent: connection.agent, gone, end };
  }

  /** False where the conversation cannot be resumed. */
  private async open(peer: Peer, cwd: string, sessionId: string | undefined): Promise<boolean> {
    const clientInfo = { name: "tgp", version: VERSION };
    const { agentCapabilities }: InitializeResponse = await peer.agent.request("initialize", {
      protocolVersion: 1,
      clientInfo,
    });
    const setting = { cwd, mcpServers: [] };
    let opened: NewSessionResponse | undefined;
    if (sessionId === undefined) opened = await peer.agent.request("session/new", setting);
    else if (agentCapabilities?.loadSession) {
      opened = await peer.agent.request("session/load", { ...setting, sessionId }).then(
        (loaded) => ({ ...loaded, sessionId }),
        () => undefined,
      );
    }
    peer.session = opened?.sessionId;
    if (opened) await this.chooseModel(peer, opened);
    return opened !== undefined;
  }

  private async chooseModel({ agent }: Peer, { sessionId, configOptions }: NewSessionResponse): Promise<void> {
    const { model } = this.settings;
    if (!model) return;
    const configId = configOptions?.find(({ category }) => category === "model")?.id;
    if (configId) await agent.request("session/set_config_option", { sessionId, configId, value: model });
    else await agent.request("session/set_model", { sessionId, modelId: model });
  }

  private async prompt(peer: Peer, turn: Turn): Promise<TurnEnd> {
    if (!peer.session && !(await this.open(peer, turn.cwd, turn.session))) return { how: "forgot" };
    const sessionId = peer.session ?? "";
    turn.onSession(sessionId);
    this.turn = turn;
    this.message = "";
    const prompt = [{ type: "text" as const, text: turn.prompt }];
    const response: PromptResponse = await peer.agent.request("session/prompt", { sessionId, prompt });
    const reply = this.endMessage();
    const usage = z.safeParse(withUsage, response).data?.usage;
    const { inputTokens = 0, cachedReadTokens = 0, cachedWriteTokens = 0 } = usage ?? {};
    const used = usage && {
      tokens_in: inputTokens + cachedReadTokens + cachedWriteTokens,
      tokens_out: usage.outputTokens,
    };
    if (response.stopReason === "end_turn") return { how: "replied", reply, used };
    return { how: "faulted", cause: `it stopped early (${response.stopReason})`, used };
  }

  private follow(update: SessionUpdate): void {
    if (!this.turn || !this.peer) return;
    this.turn.onActivity();
    if (update.sessionUpdate === "agent_message_chunk" && update.content.type === "text") {
      if (this.message.length <= LIMITS.reportBytes) this.message += update.content.text;
    } else if (update.sessionUpdate === "tool_call") {
      this.endMessage();
      this.turn.onActivity(update.title);
      this.calls.delete(update.toolCallId);
      this.known(update);
    } else if (update.sessionUpdate === "tool_call_update") {
      if (update.status === "completed" || update.status === "failed") this.calls.delete(update.toolCallId);
      else this.known(update);
    } else if (update.sessionUpdate === "usage_update" && update.cost?.currency === "USD") {
      this.peer.costUsd = update.cost.amount;
    }
  }

  /** A request for permission need only name the call, whose kind and paths were told before. */
  private known(news: ToolCallUpdate): ToolCallUpdate {
    const given = Object.entries(news).filter(([, value]) => value !== undefined && value !== null);
    const call = { toolCallId: news.toolCallId, ...this.calls.get(news.toolCallId), ...Object.fromEntries(given) };
    this.calls.set(call.toolCallId, call);
    for (const id of [...this.calls.keys()].slice(0, -KEPT_CALLS)) this.calls.delete(id);
    return call;
  }

  private endMessage(): string {
    const { message } = this;
    this.message = "";
    this.turn?.onActivity(message);
    return message;
  }
}
