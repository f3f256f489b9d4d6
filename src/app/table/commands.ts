// Every command, once. The CLI, the MCP tools, docs/cli.md and the type of each command's input are made from this table.

import { FOR_AGENTS } from "./agents.ts";
import { DRIVING } from "./driving.ts";
import type { InputOf, Row } from "./fields.ts";
import { FOR_PEOPLE } from "./people.ts";
import { PROJECT } from "./project.ts";
import { READING, SERVERS } from "./reading.ts";

const GROUPS = {
  "Driving agents": DRIVING,
  "For agents": FOR_AGENTS,
  "For people": FOR_PEOPLE,
  "Reading runs": READING,
  Project: PROJECT,
  Servers: SERVERS,
};

type Rows = typeof DRIVING & typeof FOR_AGENTS & typeof FOR_PEOPLE & typeof READING & typeof PROJECT & typeof SERVERS;

export type CommandName = keyof Rows;
export type Input<Name extends CommandName> = InputOf<Rows[Name]["fields"]>;
/** The input of whichever command was called, once a front end has checked it against that command's row. */
export type AnyInput = Record<string, unknown> & Input<"status">;

export interface CommandSpec extends Row {
  name: CommandName;
  group: string;
}

export const COMMANDS: readonly CommandSpec[] = Object.entries(GROUPS).flatMap(([group, rows]) =>
  Object.entries<Row>(rows).map(([name, row]) => ({ ...row, name: name as CommandName, group })),
);
