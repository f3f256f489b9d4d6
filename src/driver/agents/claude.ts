// Claude Code, headless: one `claude -p` a turn.
import * as z from "zod/mini";
import { existingFolders, type Permissions, permissionsInWords } from "../permissions/permissions.ts";
import { type Agent, type AgentPlace, modelFlag, type Protocol, type Turn, type TurnEnd } from "./agent.ts";
import { count, parsedLine, runOnce } from "./one-shot.ts";

export const claude: Protocol = {
  knowsCost: true,
  whyLoggedOut,
  describe: permissionsInWords,
  connect: (agent) => ({ take: (turn) => take(agent, turn) }),
};

const text = z.optional(z.string());
const block = z.object({ text, name: text, input: z.optional(z.record(z.string(), z.unknown())) });
const result = z.object({
  type: z.literal("result"),
  subtype: text,
  is_error: z.optional(z.boolean()),
  api_error_status: z.nullish(z.number()),
  result: text,
  errors: z.optional(z.array(z.string())),
  total_cost_usd: z.optional(z.number()),
  permission_denials: z.optional(z.array(z.object({ tool_name: text, tool_input: block.shape.input }))),
  usage: z.optional(
    z.object({
      input_tokens: count,
      cache_creation_input_tokens: count,
      cache_read_input_tokens: count,
      output_tokens: count,
    }),
  ),
});
const event = z.discriminatedUnion("type", [
  z.object({ type: z.literal("system"), subtype: z.literal("init"), session_id: z.string() }),
  z.object({ type: z.literal("assistant"), message: z.object({ content: z.array(block) }) }),
  result,
]);

async function take(agent: Agent, turn: Turn): Promise<TurnEnd> {
  let began = false;
  let last: z.infer<typeof result> | undefined;
  const failure = await runOnce(commandLine(agent, turn), turn, (line) => {
    const read = parsedLine(event, line);
    if (read?.type === "result") last = read;
    if (read?.type === "system") {
      began = true;
      turn.onSession(read.session_id);
    }
    for (const { text, name, input } of read?.type === "assistant" ? read.message.content : []) {
      turn.onActivity(name ? toolInWords(name, input) : text);
    }
  });
  if (turn.session && !began) return { how: "forgot" };
  if (!last) return { how: "faulted", cause: failure ?? "it ended without a result" };
  for (const { tool_name = "", tool_input } of last.permission_denials ?? []) {
    turn.onActivity(`Not allowed: ${toolInWords(tool_name, tool_input)}`);
  }
  return { ...usageOf(last), ...endOf(last, failure) };
}

function commandLine(agent: Agent, { session, permissions, budgetUsd }: Turn): string[] {
  const writing = agent.skip_permissions ? "bypassPermissions" : "acceptEdits";
  // Claude Code keeps these commands inside the worktree by itself, so they can be allowed with any arguments.
  const onFiles = permissions.readOnly ? [] : ["mkdir", "rm", "mv", "cp", "touch", "sed"];
  const allowed = [
    ...permissions.exact,
    ...[...permissions.open, ...onFiles].flatMap((command) => [command, `${command} *`]),
  ];
  const barred = [
    ...(permissions.readOnly ? ["Edit", "Write", "NotebookEdit"] : []),
    ...rulesFor(permissions.mayPush ? [] : ["git push", "git push *"]),
  ];
  const hasSettings = agent.skip_permissions || agent.args?.some((arg) => arg.startsWith("--settings"));
  return [
    ...agent.program,
    ...["-p", "--output-format", "stream-json", "--verbose"],
    // The mode "plan" would have it write a plan instead of doing the task.
    ...["--permission-mode", permissions.readOnly && !agent.skip_permissions ? "dontAsk" : writing],
    ...(barred.length > 0 ? ["--disallowedTools", ...barred] : []),
    ...["--allowedTools", ...rulesFor(allowed)],
    ...(hasSettings ? [] : ["--settings", JSON.stringify(sandboxSettings(permissions))]),
    ...modelFlag("--model", agent),
    ...(session ? ["--resume", session] : []),
    ...(budgetUsd === undefined ? [] : ["--max-budget-usd", budgetUsd.toFixed(6)]),
    ...(agent.args ?? []),
  ];
}

/** On Windows its shell is PowerShell, which has rules of its own. */
function rulesFor(commands: string[]): string[] {
  const shells = process.platform === "win32" ? ["Bash", "PowerShell"] : ["Bash"];
  return shells.flatMap((shell) => [...new Set(commands)].map((command) => `${shell}(${command})`));
}

/** If the sandbox cannot start, Claude Code runs commands outside it. The allowed commands are the same either way. */
function sandboxSettings(permissions: Permissions): object {
  return {
    sandbox: {
      enabled: true,
      autoAllowBashIfSandboxed: false,
      filesystem: { allowWrite: existingFolders(permissions) },
      network: { allowLocalBinding: true },
    },
  };
}

function toolInWords(name: string, input: Record<string, unknown> = {}): string {
  const subject = input.command ?? input.file_path ?? input.pattern ?? input.description ?? "";
  return `${name} ${typeof subject === "string" ? subject : ""}`;
}

/** After an API error the subtype is still "success". */
function endOf(last: z.infer<typeof result>, failure: string | undefined): TurnEnd {
  if (last.subtype === "error_max_budget_usd") return { how: "out_of_budget" };
  if (!last.is_error && last.subtype === "success") return { how: "replied", reply: last.result ?? "" };
  const cause = last.result || last.errors?.join("; ") || failure || String(last.subtype);
  if (last.api_error_status === 429) return { how: "limited", cause };
  return { how: last.api_error_status === 401 ? "logged_out" : "faulted", cause };
}

function usageOf({ usage, total_cost_usd }: z.infer<typeof result>): Pick<TurnEnd, "used" | "totals"> {
  const { input_tokens = 0, cache_creation_input_tokens = 0, cache_read_input_tokens = 0 } = usage ?? {};
  const tokens_in = input_tokens + cache_creation_input_tokens + cache_read_input_tokens;
  return { used: usage && { tokens_in, tokens_out: usage.output_tokens }, totals: { cost_usd: total_cost_usd } };
}

async function whyLoggedOut({ program, args = [] }: Agent, place: AgentPlace): Promise<string | undefined> {
  // Such settings may name a helper that gives the key, and this command would not see them.
  if (args.some((arg) => arg.startsWith("--settings"))) return undefined;
  let said = "";
  await runOnce([...program, "auth", "status"], place, (line) => {
    if (said.length < 10_000) said += line;
  });
  return parsedLine(z.object({ loggedIn: z.literal(false) }), said) && "claude auth status says so";
}
