// Every command, once. The CLI, the MCP tools and docs/cli.md are all made from this table.
import type { Caller } from "../call/context.ts";
import type { Input } from "../call/input.ts";
import { FOR_AGENTS } from "./agents.ts";
import { DRIVING } from "./driving.ts";
import type { Field } from "./fields.ts";
import { FOR_PEOPLE } from "./people.ts";
import { PROJECT } from "./project.ts";
import { READING } from "./reading.ts";
import { SERVERS } from "./servers.ts";

export interface CommandSpec {
  name: string;
  /** The name that it had first. That still works, and its MCP tool keeps it. */
  alias?: string;
  group: "Driving agents" | "For agents" | "For people" | "Reading runs" | "Project" | "Servers";
  summary: string;
  fields: Field[];
  examples: string[];
  /** Offered as the MCP tool tgp_<name>. One that "reads" changes nothing. */
  tool?: "reads" | "writes";
  /** Refused in an agent's shell. */
  humanOnly?: true;
  /** The use case, loaded when it is called. A command without one belongs to a front end. */
  run?: (caller: Caller, input: Input) => Promise<object>;
}

export type Row = Omit<CommandSpec, "group">;

export const COMMANDS: readonly CommandSpec[] = [
  ...inGroup("Driving agents", DRIVING),
  ...inGroup("For agents", FOR_AGENTS),
  ...inGroup("For people", FOR_PEOPLE),
  ...inGroup("Reading runs", READING),
  ...inGroup("Project", PROJECT),
  ...inGroup("Servers", SERVERS),
];

function inGroup(group: CommandSpec["group"], rows: Row[]): CommandSpec[] {
  return rows.map((row) => ({ ...row, group }));
}
