// From the command line to a command of the table and its input.

import { resolve } from "node:path";
import { Argument, Command, CommanderError, Option } from "commander";
import { type AnyInput, COMMANDS, type CommandSpec } from "../app/table/commands.ts";
import { type Field, worker } from "../app/table/fields.ts";
import { TgpError } from "../run/errors.ts";
import { BUILD, VERSION } from "../system/build.ts";
import { write } from "../system/fast/output.ts";
import { readValue } from "./values.ts";

export interface Call {
  spec: CommandSpec;
  input: AnyInput;
  cwd: string;
  pretty: boolean;
  json: boolean;
}

interface Shared {
  C?: string[];
  pretty?: true;
  json?: true;
  worker?: string;
}

const collect = (value: string, earlier: string[] = []): string[] => [...earlier, value];

/** Undefined where it has printed help or the version. */
export function parseCall(args: string[]): Call | undefined {
  let call: Call | undefined;
  // Building every command takes longer than most of them run, so where the first word names one, only that is built.
  const named = COMMANDS.filter((spec) => isCalled(spec, args[0]));
  const asksHelp = args.every((word) => ["help", "--help", "-h", "--all"].includes(word));
  const isShort = asksHelp && !args.includes("--all");
  const program = buildProgram(isShort ? firstCommands() : named.length > 0 ? named : COMMANDS, (made) => {
    call = made;
  });
  if (asksHelp) program.helpCommand(false);
  if (isShort) program.addHelpText("after", MORE_HELP);
  try {
    program.parse(asksHelp ? ["--help"] : args, { from: "user" });
  } catch (error) {
    if (!(error instanceof CommanderError)) throw error;
    if (error.exitCode === 0) return undefined;
    const message =
      error.code === "commander.help"
        ? "no command was given"
        : error.message.replace(/^error: /, "").replace("\n", " ");
    const spec = COMMANDS.find((spec) => args.some((word) => isCalled(spec, word)));
    const hint = spec
      ? `For example: ${spec.examples[0]} (more: tgp ${spec.name} --help)`
      : "See the commands: tgp help --all";
    throw new TgpError(
      "USAGE",
      message.replace(/^./, (first) => first.toUpperCase()),
      error.code === "commander.excessArguments" ? `${ONE_VALUE_EACH} ${hint}` : hint,
    );
  }
  return call;
}

function isCalled({ name, alias }: CommandSpec, word = ""): boolean {
  return word === name || word === alias;
}

export function buildProgram(specs: readonly Listed[], onCall: (call: Call) => void): Command {
  const program = withSharedOptions(new Command("tgp"))
    .description("Walks a coding agent through a workflow one gated step at a time, and keeps the record in git.")
    .addOption(new Option(worker.cli).hideHelp())
    .version(`${VERSION}+${BUILD}`, "-V, --version", "print the version, and the id of this build")
    // Otherwise a result that looks like one of these options would be taken for it.
    .enablePositionalOptions()
    .exitOverride()
    .configureOutput({ writeOut: (text) => write(1, text), writeErr: () => {} })
    // A list of commands is easier to read without each one's arguments.
    .configureHelp({ subcommandTerm: (command) => command.name() });

  for (const spec of specs) {
    const command = program
      .command(spec.name)
      .description(spec.summary)
      .helpGroup(`${spec.heading ?? spec.group}:`);
    if (spec.alias) command.alias(spec.alias);
    for (const field of Object.values(spec.fields)) addField(command, field);
    // A script that works as one worker passes this to every call.
    if (!spec.fields.worker) command.addOption(new Option(worker.cli).hideHelp());
    withSharedOptions(command).addHelpText("after", `\nExamples:\n  ${spec.examples.join("\n  ")}`);
    command.action(() => {
      const [outer, inner] = [program.opts<Shared>(), command.opts<Shared>()];
      const cwd = resolve(...(outer.C ?? []), ...(inner.C ?? []));
      const input = { worker: outer.worker, ...inputOf(spec, command, cwd) };
      onCall({
        spec,
        input,
        cwd,
        pretty: Boolean(outer.pretty ?? inner.pretty),
        json: Boolean(outer.json ?? inner.json),
      });
    });
  }
  return program;
}

function withSharedOptions(command: Command): Command {
  return command
    .option("-C <dir>", "run as if started in this folder", collect)
    .option("--pretty", "print for a person (the default on a terminal)")
    .option("--json", "print one JSON document (the default elsewhere)");
}

function addField(command: Command, field: Field): void {
  if (!field.cli.startsWith("-")) {
    const argument = new Argument(field.cli, field.help);
    command.addArgument(field.choices ? argument.choices(field.choices) : argument);
    return;
  }
  const repeats = field.kind === "list" || field.kind === "pairs";
  const option = new Option(field.cli, repeats ? `${field.help} (repeatable)` : field.help);
  if (repeats) option.argParser(collect);
  command.addOption(field.choices ? option.choices(field.choices) : option);
  if (field.file === true) {
    command.addOption(
      new Option(`${option.long}-file <file>`, "the same, from a file (- is stdin)").conflicts(option.attributeName()),
    );
  }
}

function inputOf(spec: CommandSpec, command: Command, cwd: string): AnyInput {
  const positional = [...command.processedArgs];
  const entries = Object.entries(spec.fields).flatMap(([name, field]) => {
    const key = field.cli.startsWith("-") ? new Option(field.cli).attributeName() : undefined;
    const typed = key === undefined ? positional.shift() : command.getOptionValue(key);
    const file = field.file === "only" ? typed : field.file && command.getOptionValue(`${key}File`);
    const value = readValue(field, typed, file, cwd);
    return value === undefined ? [] : [[name, value]];
  });
  return Object.fromEntries(entries);
}

type Listed = CommandSpec & { heading?: string };

/** What `tgp --help` lists: the commands that most people need, in the order in which they meet them. */
const FIRST = {
  "Try it, with no set-up": ["demo", "prove"],
  "Have an agent make a change": ["init", "workflows", "run", "status", "open", "approve", "reject", "retry"],
  "Work through a run yourself, as an agent does": ["start", "next", "done"],
  "Get a change merged": ["signoff", "verify", "doctor"],
};

const ONE_VALUE_EACH =
  "A flag takes one value: put text with spaces in quotes, and repeat the flag for each further value.";
const MORE_HELP = `
Every command: tgp help --all
One command, with examples: tgp <command> --help`;

function firstCommands(): Listed[] {
  return Object.entries(FIRST).flatMap(([heading, names]) =>
    names.flatMap((name) => COMMANDS.filter((spec) => spec.name === name).map((spec) => ({ ...spec, heading }))),
  );
}
