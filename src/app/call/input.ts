import { TgpError } from "../../run/errors.ts";

/** The arguments of every command, under the names that the MCP tools give them. */
export interface Input {
  run_id?: string;
  task_id?: string;
  worker?: string;
  wait?: number;

  template?: string;
  params?: Record<string, string>;
  title?: string;
  base?: string;

  agent?: string;
  worktree?: boolean;
  /** The file or folder that lists the issues. */
  each?: string;
  pr?: boolean;
  jobs?: number;
  keep_waiting?: boolean;
  max_minutes?: number;
  max_silence?: number;
  max_cost?: number;

  result?: string;
  outputs?: Record<string, string>;
  artifacts?: string[];
  changed_files?: string[];
  approved?: boolean;
  blocking?: string[];
  findings?: { requirement: string; met: boolean }[];
  /** The text of a report file. */
  report?: string;

  error?: string;
  reason?: string;
  note?: string;
  /** What a person was shown, as its review names it. A ruling is refused if that has moved. */
  asked?: string;
  override?: boolean;
  /** The gates that an override excuses. */
  gates?: string[];
  cancel?: boolean;
  yes?: boolean;

  all?: boolean;
  since?: string;
  state?: string;
  by?: string;
  overridden?: boolean;
  target?: string;
  older_than?: string;
  on_remote?: string | boolean;
  file?: string;
  action?: string;
  remote?: string;
  head?: string;
  runs?: string[];
  rerun?: boolean;
  require_proof?: boolean;
  fail_on?: "concern" | "broken";
  command?: string;
  timeout?: number;
  mutants?: number;
  /** The text of a file that holds the CI job's token. */
  token?: string;
  fetch?: string | boolean;
  format?: string;
  agents?: string[];
  ci?: string;
  dry_run?: boolean;
  undo?: boolean;
  port?: number;
  host?: string;
  detach?: boolean;
  stop?: boolean;
  out?: string;
  force?: boolean;
  keep?: boolean;
}

/** An argument that the table requires, so that each front end has asked for it already. */
export function required(input: Input, name: "task_id" | "template" | "target"): string {
  const value = input[name];
  if (value === undefined) throw new TgpError("USAGE", `The call has no ${name}.`, "Call again with it.");
  return value;
}
