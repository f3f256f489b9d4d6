// Finds the programs that a script really runs, behind `env`, `npx`, `sh -c` and their like.
import { isAbsolute, join } from "node:path";
import { type Dialect, type ShellCommand, shellCommands } from "../../system/shell-script.ts";

export interface Invocation {
  /** In lower case, with no folder, extension or version. Empty for a bare redirection. */
  program: string;
  args: string[];
  /** The variables that the script has set for it. */
  env: Record<string, string>;
  /** Where the script's `cd` commands have led, from the folder in which it began. */
  folder: string;
  writes: string[];
  /** Its here-documents, and the words of the commands that are piped into it. */
  input: string;
}

interface Wrapper {
  /** Its options that take the next word as their value. */
  valued?: string;
  /** Words that may stand between it and the program. */
  verbs?: string;
  /** How many operands of its own come before the program. */
  operands?: number;
}

const PACKAGE_RUNNER: Wrapper = {
  valued: "-p --package -w --workspace --prefix -C --dir --cwd --filter -F",
  verbs: "exec x dlx run run-script",
};
const WRAPPERS = new Map<string, Wrapper>([
  ...each("! { if then elif else while until do builtin nohup setsid unbuffer winpty cross-env corepack call .", {}),
  ...each("npx pnpx bunx npm pnpm yarn bun", PACKAGE_RUNNER),
  ...each("node nodejs tsx deno", { valued: "-r --require --import --loader --env-file", verbs: "run" }),
  ...each("sudo doas", { valued: "-u --user -g --group -D --chdir -p -C" }),
  ...each("uv poetry pipenv bundle mise asdf volta", { verbs: "run exec x" }),
  ["env", { valued: "-u --unset -C --chdir" }],
  ["command", {}],
  ["exec", { valued: "-a" }],
  ["time", { valued: "-f -o" }],
  ["nice", { valued: "-n" }],
  ["stdbuf", { valued: "-i -o -e" }],
  ["watch", { valued: "-n --interval" }],
  ["timeout", { valued: "-k -s --kill-after --signal", operands: 1 }],
  ["flock", { valued: "-w", operands: 1 }],
  ["direnv", { verbs: "exec", operands: 1 }],
  ["xargs", { valued: "-n -I -L -P -d -a -s -E" }],
]);
const SHELLS = /^(ba|z|da|k|a|fi)?sh$/;
const ASSIGNMENT = /^(?:\$env:)?(\w+)=(.*)$/is;
const MOST_NESTING = 8;
const MOST_WRAPPERS = 20;

export function invocations(script: string, dialect: Dialect): Invocation[] {
  return inScript(script, dialect, { env: {}, folder: "." }, 0);
}

type Scope = Pick<Invocation, "env" | "folder">;

function inScript(script: string, dialect: Dialect, outer: Scope, depth: number): Invocation[] {
  const scope = { env: Object.create(outer.env), folder: outer.folder };
  return shellCommands(script, dialect).flatMap((command) => {
    const call = unwrapped(command, scope);
    if (call.program === "") Object.assign(scope.env, call.env);
    if (call.program === "export") for (const word of call.args) assign(scope.env, word);
    if (["cd", "pushd", "set-location"].includes(call.program)) scope.folder = moved(scope.folder, call.args.at(-1));
    const inner = depth < MOST_NESTING ? innerScript(call, command) : undefined;
    if (inner === undefined) return [call];
    const innerDialect = /^(pwsh|powershell|cmd|iex|invoke-expression)$/.test(call.program) ? "powershell" : "posix";
    return [call, ...inScript(inner, innerDialect, call, depth + 1)];
  });
}

export function moved(folder: string, to = "."): string {
  return isAbsolute(to) ? to : join(folder, to);
}

function unwrapped(command: ShellCommand, scope: Scope): Invocation {
  const env: Record<string, string> = Object.create(scope.env);
  const words = command.words.flatMap((word) => {
    const value = scope.env[/^\$\{?(\w+)\}?$/.exec(word)?.[1] ?? ""];
    return typeof value === "string" && value.length < 500 ? value.split(" ") : [word];
  });
  let at = 0;
  for (let layers = 0; layers < MOST_WRAPPERS; layers++) {
    while (assign(env, words[at] ?? "")) at++;
    const wrapper = WRAPPERS.get(programName(words[at] ?? ""));
    if (!wrapper) break;
    const next = pastWrapper(words, at, wrapper);
    // Its operand is a script in one word, as in `npx -c "..."` and `env -S "..."`.
    if (/^(-c|--call|-S|--split-string)$/.test(words[next - 1] ?? "")) words.splice(next, 0, "eval");
    at = next;
  }
  const [first = "", ...args] = words.slice(at);
  return { program: programName(first), args, env, folder: scope.folder, writes: command.writes, input: fed(command) };
}

function pastWrapper(words: string[], start: number, { valued = "", verbs = "", operands = 0 }: Wrapper): number {
  let at = start + 1;
  for (let left = operands; at < words.length; at++) {
    const word = words[at] ?? "";
    if (word && valued.split(" ").includes(word)) at++;
    else if (!word.startsWith("-") && !verbs.split(" ").includes(word) && left-- <= 0) break;
  }
  return at;
}

/** The script that this call hands to a shell. */
function innerScript({ program, args }: Invocation, command: ShellCommand): string | undefined {
  const after = (flag: RegExp): string[] => {
    const index = args.findIndex((arg) => flag.test(arg));
    return index < 0 ? [] : args.slice(index + 1);
  };
  if (["eval", "iex", "invoke-expression"].includes(program)) return args.join(" ");
  if (program === "cmd") return after(/^\/\/?[ck]$/i).join(" ");
  if (program === "pwsh" || program === "powershell") return after(/^-c(ommand)?$/i).join(" ");
  if (program === "find") return asScript(after(/^-(exec|ok)(dir)?$/));
  if (!SHELLS.test(program) && program !== "script" && program !== "su") return undefined;
  const { input, from } = command;
  const echoed = /^(echo|printf)$/.test(from?.words[0] ?? "") ? from?.words.slice(1).join(" ") : from?.input;
  const given = after(/^-[a-z]*c[a-z]*$|^--command$/).find((arg) => arg !== "--");
  return given ?? `${input}\n${echoed?.replaceAll("\\n", "\n") ?? ""}`;
}

export function asScript(words: string[]): string {
  return words.map((word) => `'${word.replaceAll("'", "'\\''")}'`).join(" ");
}

function fed(command: ShellCommand): string {
  let text = command.input;
  for (let source = command.from, steps = 0; source && steps < MOST_NESTING; source = source.from, steps++) {
    text += `\n${source.words.join(" ")}\n${source.input}`;
  }
  return text;
}

function assign(env: Record<string, string>, word: string): boolean {
  const [, name, value = ""] = ASSIGNMENT.exec(word) ?? [];
  if (name) env[name] = value;
  return name !== undefined;
}

/** Also sees through `$(which tgp)`. */
function programName(word: string): string {
  const path = /^(?:\$\(|`)(?:which|command -v|type -p) (\S+)[)`]$/.exec(word)?.[1] ?? word;
  const name = path.slice(Math.max(path.lastIndexOf("/"), path.lastIndexOf("\\")) + 1);
  return name.toLowerCase().replace(/\.(exe|cmd|bat|ps1|[cm]?js)$|(?<=.)@[^@]*$/, "");
}

function each(names: string, wrapper: Wrapper): [string, Wrapper][] {
  return names.split(" ").map((name) => [name, wrapper]);
}
