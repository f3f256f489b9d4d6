// Codex, headless: one `codex exec` a turn.
import { join } from "node:path";
import * as z from "zod/mini";
import { homeFolder } from "../../system/environment.ts";
import { readIfThere } from "../../system/files.ts";
import { existingFolders } from "../permissions/permissions.ts";
import { type Agent, type AgentPlace, modelFlag, type Protocol, type Turn, type TurnEnd } from "./agent.ts";
import { count, parsedLine, runOnce } from "./one-shot.ts";

export const codex: Protocol = {
  knowsCost: false,
  whyLoggedOut,
  describe: ({ readOnly }) =>
    `You may run any command in your sandbox, which ${readOnly ? "writes nothing" : "writes only the worktree and the build caches, so use mv and rm in place of git's"}. ` +
    "It has no network. If a test cannot run there, say so: tgp runs the tests outside it.",
  connect: (agent) => ({ take: (turn) => take(agent, turn) }),
};

const text = z.optional(z.string());
const item = z.object({
  type: z.string(),
  text,
  command: text,
  changes: z.optional(z.array(z.object({ path: z.string() }))),
});
const event = z.discriminatedUnion("type", [
  z.object({ type: z.literal("thread.started"), thread_id: z.string() }),
  z.object({ type: z.literal("item.started"), item }),
  z.object({ type: z.literal("item.completed"), item }),
  z.object({
    type: z.literal("turn.completed"),
    usage: z.optional(z.object({ input_tokens: count, output_tokens: count })),
  }),
  z.object({ type: z.literal("turn.failed"), error: z.object({ message: z.string() }) }),
]);

async function take(agent: Agent, turn: Turn): Promise<TurnEnd> {
  let began = false;
  let reply = "";
  let end: TurnEnd | undefined;
  // Its stderr repeats the same advice at every turn, and is told only where the turn fails.
  const quiet = { ...turn, onActivity: () => turn.onActivity() };
  const failure = await runOnce(commandLine(agent, turn), quiet, (line) => {
    const read = parsedLine(event, line);
    switch (read?.type) {
      case "thread.started":
        began = true;
        return turn.onSession(read.thread_id);
      case "item.started":
        return turn.onActivity(read.item.command);
      case "item.completed":
        if (read.item.type === "agent_message") reply = read.item.text ?? "";
        return turn.onActivity(read.item.text ?? read.item.changes?.map(({ path }) => `Edit ${path}`).join("\n"));
      case "turn.completed": {
        const totals = { tokens_in: read.usage?.input_tokens, tokens_out: read.usage?.output_tokens };
        end = { how: "replied", reply, totals };
        return;
      }
      case "turn.failed": {
        const cause = read.error.message;
        end = { how: /\b401 Unauthorized/.test(cause) ? "logged_out" : "faulted", cause };
      }
    }
  });
  if (turn.session && !began) return { how: "forgot" };
  return end ?? { how: "faulted", cause: failure ?? "it ended without a result" };
}

function commandLine(agent: Agent, { session, permissions }: Turn): string[] {
  const { readOnly } = permissions;
  const writing = agent.skip_permissions ? "danger-full-access" : "workspace-write";
  return [
    ...agent.program,
    ...["exec", "--json", "--skip-git-repo-check", "--sandbox", readOnly ? "read-only" : writing],
    ...(readOnly ? [] : existingFolders(permissions)).flatMap((folder) => ["--add-dir", folder]),
    ...modelFlag("--model", agent),
    ...(agent.args ?? []),
    ...(session ? ["resume", session] : []),
    "-",
  ];
}

/** `codex login status` sees only a stored login. With a key in the environment, or another provider, none is needed. */
async function whyLoggedOut({ program, args }: Agent, place: AgentPlace): Promise<string | undefined> {
  const { env } = place;
  const settings = readIfThere(join(env.CODEX_HOME || join(homeFolder(env), ".codex"), "config.toml")) ?? "";
  const hasKey = Object.keys(env).some((name) => /^CODEX_.*(KEY|TOKEN)$/.test(name));
  if (args || hasKey || /^\s*(model_provider|profile)\s*=/m.test(settings)) return undefined;
  const failure = await runOnce([...program, "login", "status"], place, () => {});
  return failure?.includes("Not logged in") ? "codex login status says so" : undefined;
}
