// A workflow or config file being read: its values, and the problems found in it, each with its line and column.
import * as z from "zod/mini";
import { type ErrorCode, TgpError } from "../../run/errors.ts";
import { assertWithin } from "../../run/limits.ts";
import { oneLine } from "../../run/text.ts";
import { quoted, suggestion } from "../nearest.ts";
import { isRecord, type Path, readYaml, type Yaml, type YamlProblem } from "./yaml.ts";

const MOST_PROBLEMS = 20;

const KINDS: Record<string, string> = {
  string: "text",
  number: "a number",
  int: "a whole number",
  boolean: "true or false",
  array: "a list",
  object: "a mapping of keys to values",
  record: "a mapping of keys to values",
};

export class Source {
  /** Undefined if the text is not YAML. */
  readonly value: unknown;
  private readonly text: string;
  private readonly locate: Yaml["locate"];
  private readonly problems: YamlProblem[];

  constructor(
    text: string,
    readonly file: string,
  ) {
    assertWithin("workflowBytes", Buffer.byteLength(text), file, "Make the file smaller.");
    this.text = text.replace(/^\uFEFF/, "").replace(/\r\n?/g, "\n");
    const offset = this.text.search(/[\0\uFFFD]/);
    const yaml = readYaml(offset < 0 ? this.text : "", file);
    if (offset >= 0) yaml.problems.push({ offset, message: "The file is not UTF-8 text. Save it as UTF-8." });
    this.value = yaml.problems.length > 0 ? undefined : yaml.value;
    this.locate = yaml.locate;
    this.problems = yaml.problems;
  }

  get problemCount(): number {
    return this.problems.length;
  }

  /**
   * Validates `value`, which is at `path`. After a problem it gives what is left of a mapping without the
   * faulty keys, if that is valid, so that one reading finds the problems further in too.
   */
  read<Value>(schema: z.ZodMiniType<Value>, value: unknown, path: Path, otherKeys: string[] = []): Value | undefined {
    const first = z.safeParse(schema, value);
    if (first.success) return first.data;

    const holder = { value };
    for (const issue of first.error.issues) this.mend(holder, path, issue, []);
    const knownKeys = new Map<string[], string[]>();
    const second = z.safeParse(schema, holder.value, {
      error: (issue) => {
        if (issue.code !== "unrecognized_keys") return complaint(issue);
        knownKeys.set(issue.keys, issue.inst instanceof z.ZodMiniObject ? Object.keys(issue.inst.shape) : []);
        return "";
      },
    });
    if (second.success) return second.data;

    const faulty = new Set<PropertyKey | undefined>();
    for (const issue of second.error.issues) {
      const at = [...path, ...issue.path];
      faulty.add(issue.path[0]);
      if (issue.code !== "unrecognized_keys") {
        const message = issue.code === "invalid_key" ? issue.issues[0]?.message : issue.message;
        this.report(at, sentence(at, message ?? issue.message), issue.code === "invalid_key" ? "key" : "value");
        continue;
      }
      const known = [...(knownKeys.get(issue.keys) ?? []), ...(issue.path.length === 0 ? otherKeys : [])];
      for (const key of issue.keys) {
        if (issue.path.length === 0) faulty.add(key);
        this.unknown([...at, key], "key", key, () => known, "key");
      }
    }
    if (!isRecord(value)) return undefined;
    return z.safeParse(schema, Object.fromEntries(Object.entries(value).filter(([key]) => !faulty.has(key)))).data;
  }

  isBlank(path: Path): boolean {
    return !this.locate(path).typed;
  }

  report(path: Path, message: string, part: "key" | "value" = "value"): void {
    this.problems.push({ offset: this.problems.length < MOST_PROBLEMS ? this.locate(path)[part] : 0, message });
  }

  unknown(path: Path, what: string, name: string, known: () => string[], part: "key" | "value" = "value"): void {
    const advice = this.problems.length < MOST_PROBLEMS ? suggestion(name, known()) : "";
    this.report(path, `Unknown ${what} ${quoted(name)}. ${advice}`, part);
  }

  /** Each as "file:line:column: message", in the file's order. */
  errors(): string[] {
    const shown = this.problems.slice(0, MOST_PROBLEMS).sort((a, b) => a.offset - b.offset);
    const [last, more] = [shown.at(-1), this.problems.length - shown.length];
    if (last && more > 0) shown.push({ offset: last.offset, message: `And ${more} more.` });
    const lines = shown.map(({ offset, message }) => {
      const before = this.text.slice(0, offset).split("\n");
      return `${oneLine(this.file)}:${before.length}:${(before.at(-1)?.length ?? 0) + 1}: ${oneLine(message)}`;
    });
    return [...new Set(lines)];
  }

  refusal(code: ErrorCode, hint: string): TgpError {
    return new TgpError(code, this.errors().join("\n"), hint);
  }

  /** Takes a value as it was meant: a key left blank is not there, 1 can be text, and "3" a number. */
  private mend(holder: { value: unknown }, path: Path, issue: z.core.$ZodIssue, within: Path): void {
    const inner = [...within, ...issue.path];
    const steps = ["value", ...inner];
    const parent = steps.slice(0, -1).reduce<unknown>((at, step) => Reflect.get(Object(at), step), holder);
    const key = steps.at(-1) ?? "value";
    if (typeof parent !== "object" || parent === null) return;
    const found: unknown = Reflect.get(parent, key);

    if (found === null && inner.length > 0 && isRecord(parent)) Reflect.deleteProperty(parent, key);
    else if (issue.code === "invalid_union") {
      for (const branch of issue.errors.flat()) this.mend(holder, path, branch, inner);
    } else if (issue.code !== "invalid_type") return;
    else if (issue.expected === "string" && (typeof found === "number" || typeof found === "boolean")) {
      Reflect.set(parent, key, this.locate([...path, ...inner]).typed ?? String(found));
    } else if (issue.expected === "number" && typeof found === "string" && /^-?\d{1,15}(\.\d+)?$/.test(found)) {
      Reflect.set(parent, key, Number(found));
    }
  }
}

/** A message that starts in lower case is said of the key; any other stands by itself. */
function sentence(path: Path, message: string): string {
  const key = path.findLast((step) => typeof step === "string");
  const stopped = /[.?]$/.test(message) ? message : `${message}.`;
  if (!/^[a-z]/.test(message)) return stopped;
  if (key === undefined) return `The file ${stopped}`;
  return `${typeof path.at(-1) === "number" ? "An entry of " : ""}${quoted(key)} ${stopped}`;
}

function complaint(issue: z.core.$ZodRawIssue): string {
  if (issue.input === undefined) return "is missing";
  switch (issue.code) {
    case "invalid_type":
      return `must be ${KINDS[issue.expected] ?? issue.expected}, not ${shown(issue.input)}`;
    case "invalid_value": {
      const names = issue.values.map(String);
      const near = typeof issue.input === "string" ? suggestion(issue.input, names) : "";
      return `must be one of ${names.join(", ")}, not ${shown(issue.input)}. ${near.endsWith("?") ? near : ""}`.trim();
    }
    case "too_small":
      if (issue.origin === "string" || issue.origin === "array") return "must not be empty";
      return `must be ${issue.inclusive ? "at least" : "more than"} ${issue.minimum}`;
    case "too_big":
      return `must be at most ${issue.maximum}${issue.origin === "string" ? " characters long" : ""}`;
    default:
      return `cannot be ${shown(issue.input)}`;
  }
}

function shown(value: unknown): string {
  if (value === null) return "blank";
  if (typeof value === "object") return Array.isArray(value) ? "a list" : "a mapping";
  return typeof value === "string" ? quoted(value) : String(value);
}
