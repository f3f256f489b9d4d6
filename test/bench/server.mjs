import { spawn } from "node:child_process";
import { once } from "node:events";
import { request } from "node:http";
import { TGP } from "./bench.mjs";

const TOKEN = "token-for-the-benchmark";

/** Runs `use` with a server on a free loopback port. `get` and `post` give the response, unread. */
export async function withServer(bench, cwd, use) {
  const env = { ...bench.env, TGP_TOKEN: TOKEN };
  const child = spawn(process.execPath, [TGP, "serve", "--port", "0"], {
    cwd,
    env,
    stdio: ["ignore", "pipe", "inherit"],
  });
  const { port } = JSON.parse(await once(child.stdout, "data"));
  const headers = { Authorization: `Bearer ${TOKEN}`, "Content-Type": "application/json" };
  const call = (method) => async (path, body) => {
    const sent = request({ host: "127.0.0.1", port, agent: false, headers, method, path }).end(JSON.stringify(body));
    const [response] = await once(sent, "response");
    if (response.statusCode >= 400) throw new Error(`${method} ${path}: ${response.statusCode}`);
    return response.on("error", () => {});
  };
  try {
    await use({ pid: child.pid, get: call("GET"), post: call("POST") });
  } finally {
    child.kill();
    await once(child, "exit");
  }
}
