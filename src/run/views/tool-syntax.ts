// The calls that an agent may make, named as MCP tools.

import type { Worker } from "../steps/leases.ts";
import { type CallSyntax, VERDICT_FIELDS, withOwnCalls } from "./instructions.ts";

/** Clients give up on a call after 60 seconds, whatever progress it reports. */
export const TOOL_WAIT_S = 45;

const ARGUMENTS = new Map([
  ["--param", "params"],
  ["--output", "outputs"],
  ["--artifact", "artifacts"],
  ["--changed", "changed_files"],
  ["--error", "error"],
  ["--reason", "reason"],
  ["--base", "base"],
  ["--worker", "worker"],
  ["-C", "cwd"],
]);

export function toolSyntax(worker: Worker): CallSyntax {
  const call = (tool: string, run: string, more: object = {}): string =>
    `tgp_${tool} ${JSON.stringify({ run_id: run, ...(worker.named && { worker: worker.id }), ...more })}`;
  const syntax: CallSyntax = {
    next: (run) => call("next", run),
    wait: (run) => call("next", run, { wait: TOOL_WAIT_S }),
    fail: (run, task) => call("fail", run, { task_id: task, error: "<why>" }),
    skip: (run, task) => call("skip", run, { task_id: task, reason: "<why>" }),
    recheck: (run) => call("recheck", run),
    hint: (hint, run) => inToolWords(withOwnCalls(hint, syntax, run)),
    report(run, task, needs) {
      const fields = call("done", run, {
        task_id: task.id,
        result: "<evidence>",
        ...(task.outputs.length > 0 && { outputs: Object.fromEntries(task.outputs.map((key) => [key, "<value>"])) }),
        ...(needs.changed && { changed_files: ["<each file changed>"] }),
        ...(needs.artifacts && { artifacts: ["<path>"] }),
      });
      return needs.verdict ? `${fields.slice(0, -1)},${VERDICT_FIELDS}}` : fields;
    },
  };
  return syntax;
}

/** Renames the commands and options in a hint or a warning of tgp's own. */
export function inToolWords(text: string): string {
  return text
    .replace(/\btgp workflows\b/g, "tgp_templates")
    .replace(/\btgp (start|next|done|check|fail|skip|drop|heartbeat|recheck|status|runs)\b/g, "tgp_$1")
    .replace(/`?\btgp (sync|doctor|prune|validate|init|verify)\b/g, "the shell command $&")
    .replace(/(?<=^|[\s(`])(-C|--[a-z]+)\b(?!-)/g, (option) => ARGUMENTS.get(option) ?? option);
}
