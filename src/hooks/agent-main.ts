// The entry of the agents' hooks. They fail open: any exit code but 0 could block the agent's every call.
import { readFileSync } from "node:fs";
import { decodeText } from "../system/files.ts";
import { write } from "../system/output.ts";
import { readPayload } from "./agent-payload.ts";

const HOOKS = {
  "agent-start": async () => (await import("./agent-start.ts")).agentStart,
  "agent-stop": async () => (await import("./agent-stop.ts")).agentStop,
  "agent-tool": async () => (await import("./agent-tool.ts")).agentTool,
};

export async function runAgentHook(name: keyof typeof HOOKS): Promise<0> {
  try {
    const payload = readPayload(decodeText(readFileSync(0)));
    const reply = await (await HOOKS[name]())(payload, payload.folder ?? process.cwd(), process.env);
    if (reply) write(1, `${JSON.stringify(reply)}\n`);
  } catch (error) {
    write(2, `tgp ${name}: ${error instanceof Error ? error.message : error}\n`);
  }
  return 0;
}
