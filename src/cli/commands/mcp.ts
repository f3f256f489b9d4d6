import { serveMcp } from "../../mcp/server.ts";
import type { Handler } from "../reply.ts";

export const handle: Handler<"mcp"> = async ({ cwd, env }) => {
  // Without -C, Claude Code's word for the project's folder counts for more than where it started the server.
  serveMcp({ cwd: (cwd === process.cwd() && env.CLAUDE_PROJECT_DIR) || cwd, env });
  return {};
};
