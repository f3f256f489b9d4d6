// One tool call, from its arguments to its reply.

import type { CallToolResult } from "@modelcontextprotocol/server";
import * as z from "zod/mini";
import type { Caller } from "../app/call/context.ts";
import { failure } from "../app/call/failures.ts";
import { report } from "../app/table/agents.ts";
import type { AnyInput } from "../app/table/commands.ts";
import type { Field } from "../app/table/fields.ts";
import { perform } from "../app/table/use-cases.ts";
import { TgpError } from "../run/errors.ts";
import { listed, oneLine } from "../run/text.ts";
import { inToolWords, TOOL_WAIT_S, toolSyntax } from "../run/views/tool-syntax.ts";
import type { Folders } from "./folders.ts";
import { isRequired, TOOLS, type Tool, VERDICT } from "./tools.ts";

export async function callTool(
  base: Caller,
  folders: Folders,
  name: string,
  sent: Record<string, unknown> = {},
): Promise<CallToolResult> {
  const body: Record<string, unknown> = { ...(await answer(base, folders, name, sent).catch(refused)) };
  if (Array.isArray(body.warnings)) body.warnings = body.warnings.map((warning) => inToolWords(warning));
  // Clients differ in which of the two they show the model.
  const text = JSON.stringify(body);
  return { content: [{ type: "text", text }], structuredContent: body, isError: body.state === "rejected" };
}

async function answer(base: Caller, folders: Folders, name: string, sent: Record<string, unknown>): Promise<object> {
  const tool = TOOLS.find(({ definition }) => definition.name === name);
  if (!tool) {
    const hint = "Use one of the listed tools. What only a person may do has none: ask the user.";
    throw new TgpError("USAGE", `There is no tool ${oneLine(name, 100)}.`, hint);
  }
  const { input, cwd: given } = readArguments(tool, sent);
  const cwd = await folders.choose(base.env, tool.spec, input.run_id, given);
  const caller = { ...base, cwd, worker: input.worker, syntax: toolSyntax, defaultWaitS: TOOL_WAIT_S };
  const body = await perform(tool.spec.name, caller, input);
  if (tool.spec.tool === "writes" && "run_id" in body && "state" in body && body.state !== "rejected") {
    folders.remember(String(body.run_id), cwd);
  }
  return body;
}

function refused(error: unknown): object {
  const body = failure(error);
  return { ...body, error: { ...body.error, hint: inToolWords(body.error.hint) } };
}

const REPORT_FIELDS = Object.keys({ ...report, ...VERDICT });
const text = z.string().check(z.regex(/^[^\0]*$/));
const scalar = z.pipe(z.union([text, z.number(), z.boolean()]), z.transform(String));
const KINDS = {
  text: [text, "text"],
  number: [z.number().check(z.gte(0)), "a number, 0 or more"],
  flag: [z.boolean(), "true or false"],
  list: [z.array(text), "a list of strings"],
  pairs: [z.record(z.string(), scalar), "an object of strings"],
} satisfies Record<Field["kind"], [z.ZodMiniType, string]>;

function readArguments(tool: Tool, sent: Record<string, unknown>): { input: AnyInput; cwd: string | undefined } {
  const { name: toolName, inputSchema } = tool.definition;
  const known = Object.keys(inputSchema.properties ?? {});
  const usage = (message: string): TgpError =>
    new TgpError("USAGE", message, `Call ${toolName} again. Its arguments: ${known.join(", ")}.`);
  // Models send null or "" for an argument that they have nothing for.
  const given = new Map(Object.entries(sent).filter(([, value]) => value !== null && value !== ""));

  const strange = [...given.keys()].filter((name) => !known.includes(name));
  if (strange.length > 0) throw usage(`${toolName} has no argument ${oneLine(listed(strange), 200)}.`);
  const missing = tool.fields.filter((field) => isRequired(field) && !given.has(field.name));
  if (missing.length > 0) throw usage(`${toolName} needs ${missing.map(({ name }) => name).join(" and ")}.`);

  const checked = (name: string, kind: Field["kind"]): unknown => {
    const [schema, expected] = KINDS[kind];
    const parsed = z.optional(schema).safeParse(given.get(name));
    if (!parsed.success) throw usage(`${name} must be ${expected}.`);
    return parsed.data;
  };
  const own = tool.fields.filter(({ name }) => !REPORT_FIELDS.includes(name));
  const input: AnyInput = Object.fromEntries(own.map(({ name, kind }) => [name, checked(name, kind)]));
  // As a report file, so that a malformed report is treated alike on every route.
  if (tool.takesReport) {
    input.report = JSON.stringify(Object.fromEntries([...given].filter(([name]) => REPORT_FIELDS.includes(name))));
  }
  if (typeof input.wait === "number") input.wait = Math.min(input.wait, TOOL_WAIT_S);
  if (typeof input.template === "string") assertIsName(input.template);
  return { input, cwd: checked("cwd", "text")?.toString() };
}

/** The server may run outside the agent's sandbox, so it takes no workflow file of the agent's choosing. */
function assertIsName(template: string): void {
  if (!/[\\/]|\.ya?ml$/i.test(template)) return;
  throw new TgpError(
    "TEMPLATE_NOT_FOUND",
    "template is a workflow's name, not a file.",
    "See the names: tgp workflows",
  );
}
