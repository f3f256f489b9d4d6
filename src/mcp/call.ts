// One tool call, from its arguments to its reply.

import type { CallToolResult } from "@modelcontextprotocol/server";
import type { Caller } from "../app/call/context.ts";
import { failure } from "../app/call/failures.ts";
import { perform } from "../app/table/use-cases.ts";
import { TgpError } from "../run/errors.ts";
import { oneLine } from "../run/text.ts";
import { inToolWords, TOOL_PATIENCE_S, toolSyntax } from "../run/views/tool-syntax.ts";
import { readArguments } from "./arguments.ts";
import type { Folders } from "./folders.ts";
import { TOOLS } from "./tools.ts";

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
  const caller = { ...base, cwd, worker: input.worker, syntax: toolSyntax, patience: TOOL_PATIENCE_S };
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
