// A small stand-in for an agent's program, in each protocol: scripted-agent.mjs <command|claude|codex|acp> [arguments].
// $SCRIPT is a folder. Its script.json lists the turns for each task, the last of which repeats; each turn is logged there.
import { spawn } from "node:child_process";
import { appendFileSync, existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { createInterface } from "node:readline";

const [protocol, ...args] = process.argv.slice(2);
const { SCRIPT, TGP_RUN_ID: run, TGP_TASK_ID: task } = process.env;
const script = JSON.parse(readFileSync(join(SCRIPT, "script.json"), "utf8"));
const log = join(SCRIPT, "turns.jsonl");
const logged = () => (existsSync(log) ? readFileSync(log, "utf8").trim().split("\n").map(JSON.parse) : []);
const print = (value) => console.log(JSON.stringify(value));
const newSession = () => `session-${process.pid}`;
const turnsOf = (session) => logged().filter((turn) => turn.session === session).length;
const knows = (session) => !script.forgets && turnsOf(session) > 0;

/** Does what the script says, and gives that turn. */
async function act(prompt, session, ask) {
  const title = /^# (.*)/m.exec(prompt)?.[1];
  const turns = script[`${title}/${task}`] ?? script[task] ?? [{}];
  const count = logged().filter((turn) => turn.run === run && turn.task === task).length;
  const turn = { say: "Did it.", ...turns[Math.min(count, turns.length - 1)] };
  // As a real agent's shell tool does: in a session of its own, where a signal to the agent's group does not reach.
  const stubborn = 'process.on("SIGTERM", () => {}); setInterval(() => {}, 1000)';
  const child = turn.spawns && spawn(process.execPath, ["-e", stubborn], { detached: true, stdio: "ignore" });
  child?.unref();
  const answers = [];
  for (const call of turn.asks ?? []) answers.push(await ask(call));
  const facts = { run, task, prompt, session, args, answers, pid: process.pid, child: child?.pid };
  appendFileSync(log, `${JSON.stringify({ ...facts, cwd: process.cwd(), env: process.env, at: Date.now() })}\n`);
  for (const [path, content] of Object.entries(turn.writes ?? {})) {
    mkdirSync(dirname(path), { recursive: true });
    if (content === null) rmSync(path);
    else writeFileSync(path, content);
  }
  if (turn.runs) await new Promise((end) => spawn(turn.runs, { shell: true, stdio: ["ignore", 2, 2] }).on("exit", end));
  const chatter = turn.chatters && setInterval(() => console.error("still thinking"), 20);
  while (turn.until && !existsSync(join(SCRIPT, turn.until))) await new Promise((wake) => setTimeout(wake, 20));
  clearInterval(chatter);
  if (turn.crash) {
    console.error(turn.crash);
    process.exit(70);
  }
  return turn;
}

const PROTOCOLS = {
  async command() {
    console.log((await act(readFileSync("/dev/stdin", "utf8"))).say);
  },

  async claude() {
    if (args[0] === "auth") return print({ loggedIn: !script.loggedOut });
    const resumed = args.includes("--resume") && args[args.indexOf("--resume") + 1];
    if (resumed && !knows(resumed)) return print({ type: "result", subtype: "error_during_execution", is_error: true });
    const session_id = resumed || newSession();
    print({ type: "system", subtype: "init", session_id });
    print({ type: "assistant", message: { content: [{ name: "Bash", input: { command: "npm test" } }] } });
    const { say, error, status } = await act(readFileSync(0, "utf8"), session_id);
    const usage = { input_tokens: 10, cache_read_input_tokens: 90, output_tokens: 7 };
    const spend = { usage, total_cost_usd: turnsOf(session_id) * 0.25 };
    print({
      type: "result",
      subtype: "success",
      is_error: !!error,
      api_error_status: status,
      result: error ?? say,
      ...spend,
    });
    process.exitCode = error ? 1 : 0;
  },

  async codex() {
    if (args[0] === "login") {
      console.error(script.loggedOut ? "Not logged in" : "Logged in");
      process.exit(script.loggedOut ? 1 : 0);
    }
    const resumed = args.includes("resume") && args.at(-2);
    if (resumed && !knows(resumed)) process.exit(1);
    const thread_id = resumed || newSession();
    print({ type: "thread.started", thread_id });
    print({ type: "item.completed", item: { type: "error", message: "a warning, in a turn that succeeds" } });
    print({ type: "item.completed", item: { type: "agent_message", text: "Let me look." } });
    const { say, error } = await act(readFileSync(0, "utf8"), thread_id);
    if (error) return print({ type: "turn.failed", error: { message: error } });
    print({ type: "item.completed", item: { type: "agent_message", text: say } });
    const turns = turnsOf(thread_id);
    print({ type: "turn.completed", usage: { input_tokens: 100 * turns, output_tokens: 7 * turns } });
  },

  async acp() {
    const send = (message) => print({ jsonrpc: "2.0", ...message });
    const update = (sessionId, change) => send({ method: "session/update", params: { sessionId, update: change } });
    const chunk = (id, text) => update(id, { sessionUpdate: "agent_message_chunk", content: { type: "text", text } });
    const options = ["allow_always", "allow_once", "reject_once"].map((kind) => ({ kind, name: kind, optionId: kind }));
    let answered;
    let prompts = 0;
    const methods = {
      initialize: () => ({ protocolVersion: 1, agentCapabilities: { loadSession: true } }),
      "session/new": () =>
        script.loggedOut
          ? Promise.reject({ code: -32000, message: "Authentication required" })
          : { sessionId: newSession() },
      "session/load": ({ sessionId }) => {
        chunk(sessionId, "An old message, replayed.");
        return knows(sessionId) ? {} : Promise.reject({ code: -32002, message: "No such session" });
      },
      "session/prompt": async ({ sessionId, prompt }) => {
        chunk(sessionId, "Let me look.");
        update(sessionId, { sessionUpdate: "tool_call", toolCallId: "t", title: "npm test" });
        const { say, error } = await act(prompt[0].text, sessionId, ({ announced, ...call }) => {
          if (announced) update(sessionId, { sessionUpdate: "tool_call", toolCallId: "t", ...announced });
          const params = { sessionId, options, toolCall: { toolCallId: "t", ...call } };
          send({ id: "ask", method: "session/request_permission", params });
          return new Promise((resolve) => {
            answered = resolve;
          });
        });
        if (error) throw { code: -32603, message: error };
        for (const part of [say.slice(0, 3), say.slice(3)]) chunk(sessionId, part);
        const cost = { amount: ++prompts * 0.25, currency: "USD" };
        update(sessionId, { sessionUpdate: "usage_update", used: 1, size: 2, cost });
        return { stopReason: "end_turn", usage: { inputTokens: 100, outputTokens: 7, totalTokens: 107 } };
      },
    };
    for await (const line of createInterface({ input: process.stdin })) {
      const { id, method, params, result } = JSON.parse(line);
      if (!method) answered(result.outcome.optionId);
      else {
        Promise.resolve(methods[method](params)).then(
          (value) => send({ id, result: value }),
          (error) => send({ id, error }),
        );
      }
    }
  },
};

await PROTOCOLS[protocol]();
