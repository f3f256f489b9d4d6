// What `tgp --help` lists: the commands that most people need, in the order in which they meet them.
import { COMMANDS, type CommandSpec } from "../app/table/commands.ts";

export type Listed = CommandSpec & { heading?: string };

const FIRST = {
  "Try it, with no set-up": ["demo", "prove"],
  "Have an agent make a change": ["init", "workflows", "run", "status", "open", "approve", "reject", "retry"],
  "Work through a run yourself, as an agent does": ["start", "next", "done"],
  "Get a change merged": ["signoff", "verify", "doctor"],
};

export const MORE_HELP = `
Every command: tgp help --all
One command, with examples: tgp <command> --help`;

export function firstCommands(): Listed[] {
  return Object.entries(FIRST).flatMap(([heading, names]) =>
    names.flatMap((name) => COMMANDS.filter((spec) => spec.name === name).map((spec) => ({ ...spec, heading }))),
  );
}
