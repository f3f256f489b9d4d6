// The kinds of argument, and the arguments that commands share.

/** What each kind of argument holds. */
interface Values {
  text: string;
  number: number;
  flag: boolean;
  list: string[];
  pairs: Record<string, string>;
}

interface Options {
  choices?: readonly string[];
  /** It has a twin, `--x-file`, that reads the text from a file or stdin. With "only", that is its one form. */
  file?: true | "only";
  /** Not offered to MCP clients. Nor is any flag. */
  cliOnly?: true;
}

export interface Field<Kind extends keyof Values = keyof Values, Cli extends string = string> extends Options {
  kind: Kind;
  /** On the command line: `<argument>`, `[argument]` or an option. */
  cli: Cli;
  help: string;
}

/** An option with an optional value, such as `--fetch [remote]`, is true where it is given none. */
type ValueOf<F extends Field> = F extends { choices: readonly (infer Choice)[] }
  ? Choice
  : Values[F["kind"]] | (F["cli"] extends `-${string}]` ? true : never);

/** The values of these fields. Only an `<argument>` is sure to be there. */
export type InputOf<Fields extends Record<string, Field>> = { [Key in keyof Fields]?: ValueOf<Fields[Key]> } & {
  [Key in keyof Fields as Fields[Key]["cli"] extends `<${string}` ? Key : never]: ValueOf<Fields[Key]>;
};

export interface Row {
  /** The name that it had first. That still works, and its MCP tool keeps it. */
  alias?: string;
  summary: string;
  /** By their names in the input, which are also their names as tool arguments. */
  fields: Record<string, Field>;
  examples: string[];
  /** Offered as the MCP tool tgp_<name>. One that "reads" changes nothing. */
  tool?: "reads" | "writes";
  /** Refused in an agent's shell. */
  humanOnly?: true;
}

function ofKind<Kind extends keyof Values>(kind: Kind) {
  return <Cli extends string, const Given extends Options>(cli: Cli, help: string, options?: Given) =>
    ({ kind, cli, help, ...options }) as Field<Kind, Cli> & NoInfer<Given>;
}

export const text = ofKind("text");
export const number = ofKind("number");
export const flag = ofKind("flag");
export const list = ofKind("list");
export const pairs = ofKind("pairs");

export const run_id = text("<run>", "the run's id, or a unique start of it");
export const currentRun = text("[run]", "the run; by default this worktree's current one");
export const task_id = text("<task>", "the task's id");
export const worker = text("--worker <id>", "work as a named worker, one lane at a time");
export const title = text("--title <text>", "what the work is");
export const params = pairs("--param <key=value>", "a param of the workflow");
export const base = text("--base <rev>", "also bring the work done since this commit under the gates");
export const note = text("--note <text>", "a note for the record and the agent", { file: true });
export const reason = text("--reason <text>", "why", { file: true });
export const yes = flag("-y, --yes", "do not ask to confirm");
