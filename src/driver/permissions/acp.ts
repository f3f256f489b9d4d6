// Answers an ACP agent's requests for permission. Nobody is there to ask, so whatever is not plainly allowed is refused.
import type { RequestPermissionRequest, RequestPermissionResponse, ToolCallUpdate } from "@agentclientprotocol/sdk";
import * as z from "zod/mini";
import type { Agent, Turn } from "../agents/agent.ts";
import { isAllowedScript, isOwnPath } from "./script.ts";

type Scope = Pick<Turn, "cwd" | "permissions">;

const withCommand = z.object({ command: z.string() });

export function answerRequest(
  { toolCall, options }: RequestPermissionRequest,
  agent: Agent,
  turn: Turn | undefined,
): RequestPermissionResponse {
  const allowed = turn !== undefined && isAllowed(toolCall, turn, agent.skip_permissions);
  turn?.onActivity(`${allowed ? "" : "Not allowed: "}${toolCall.title ?? toolCall.kind ?? "a tool call"}`);
  // "Always" would be saved in the user's own settings.
  const option = options.find(({ kind }) => kind === (allowed ? "allow_once" : "reject_once"));
  return { outcome: option ? { outcome: "selected", optionId: option.optionId } : { outcome: "cancelled" } };
}

export function isAllowed(call: ToolCallUpdate, { cwd, permissions }: Scope, skipsChecks = false): boolean {
  const paths = [...(call.locations ?? []), ...(call.content ?? [])].flatMap((part) =>
    "path" in part ? part.path : [],
  );
  const isWithin = skipsChecks || (paths.length > 0 && paths.every((path) => isOwnPath(cwd, path)));
  switch (call.kind) {
    case "edit":
    case "delete":
    case "move":
      return !permissions.readOnly && isWithin;
    case "read":
    case "search":
      return isWithin;
    case "execute": {
      const script = z.safeParse(withCommand, call.rawInput).data?.command ?? call.title ?? "";
      return skipsChecks || isAllowedScript(script, cwd, permissions);
    }
    default:
      // A call of no known kind may be an edit.
      return call.kind === "think" || (skipsChecks && (Boolean(call.kind) || !permissions.readOnly));
  }
}
