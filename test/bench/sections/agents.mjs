import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { TGP } from "../bench.mjs";
import { reporter, steps } from "../flows.mjs";

export const title = "the MCP server and the agents' hooks, in a repository of 200 files";

export default async function (bench) {
  const repo = bench.repo(200);
  const run_id = bench.tgp(repo, "start", bench.workflow(steps(100))).run_id;

  let server;
  const firstList = async () => {
    server = await connect(bench, repo);
    return server.ask("tools/list");
  };
  await bench.compare("MCP, start to first tool list", { before: () => server?.close(), act: firstList, goal: 2.8 });
  const call = async (name, input) => {
    const { isError, content } = await server.ask("tools/call", { name, arguments: input });
    if (isError) throw new Error(content[0].text);
  };
  await bench.compare("MCP, warm tgp_next", { act: () => call("tgp_next", { run_id }), goal: 0.2 });
  await bench.compare("MCP, warm tgp_done, file gate", {
    before: reporter(bench, repo, run_id),
    act: ([, , task_id]) => call("tgp_done", { run_id, task_id, result: "Did it." }),
    goal: 1.2,
  });
  const task_id = bench.tgp(repo, "next", run_id).tasks[0].task_id;
  for (const [tool, input] of [
    ["status", { run_id }],
    ["check", { run_id, task_id }],
    ["heartbeat", { run_id, task_id }],
    ["runs", {}],
    ["templates", {}],
  ]) {
    await bench.compare(`MCP, warm tgp_${tool}`, { act: () => call(`tgp_${tool}`, input) });
  }
  const long = bench.tgp(repo, "start", bench.workflow(steps(1300))).run_id;
  bench.seed.advance(repo, bench.env, long, 1000);
  await bench.compare("MCP, warm tgp_next, 5,000 events", { act: () => call("tgp_next", { run_id: long }) });
  await bench.compare("MCP, warm tgp_done, 5,000 events", {
    before: reporter(bench, repo, long, 1001),
    act: ([, , task_id]) => call("tgp_done", { run_id: long, task_id, result: "Did it." }),
  });
  await bench.compare("MCP, warm tgp_start", { act: () => call("tgp_start", { template: "dummy-12" }) });
  bench.tgp(repo, "next", run_id);
  bench.report("MCP, tool list", `${Buffer.byteLength(JSON.stringify(await server.ask("tools/list")))} bytes`, [
    "goal 7000",
  ]);
  await server.close();

  const hook = (name, label, fields, goal) =>
    bench.command(`${name}, ${label}`, repo, ["hooks", "run", name], {
      input: JSON.stringify({ session_id: "s1", cwd: repo, ...fields }),
      goal,
    });
  const shell = (command) => ({ hook_event_name: "PreToolUse", tool_name: "Bash", tool_input: { command } });
  await hook("agent-tool", "another command", shell('git add -A && git commit -m "Mend it"'), 1.4);
  await hook("agent-stop", "an unrelated conversation", { hook_event_name: "Stop" });
  await hook("agent-tool", "a call to tgp", shell(`tgp next ${run_id}`), 1.4);
  await hook("agent-start", "an open run", { hook_event_name: "SessionStart" });
}

/** A bare client, so that only the server is timed. */
async function connect(bench, cwd) {
  const child = spawn(process.execPath, [TGP, "mcp"], { cwd, env: bench.env, stdio: ["pipe", "pipe", "inherit"] });
  const lines = createInterface({ input: child.stdout });
  const send = (message) => child.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
  let id = 0;
  async function ask(method, params) {
    send({ id: ++id, method, params });
    return JSON.parse((await once(lines, "line"))[0]).result;
  }
  const clientInfo = { name: "bench", version: "1" };
  await ask("initialize", { protocolVersion: "2025-11-25", capabilities: {}, clientInfo });
  send({ method: "notifications/initialized" });
  return { ask, close: () => child.stdin.end() && once(child, "exit") };
}
