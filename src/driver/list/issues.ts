// What `--each` reads: lines, Markdown, the JSON of `gh issue list`, or a folder with a file for each issue.
import * as z from "zod/mini";
import { TgpError } from "../../run/errors.ts";
import { assertWithin } from "../../run/limits.ts";
import { oneLine } from "../../run/text.ts";
import { markdownParser, type Parse, visibleCharacters, visibleMarkdown } from "./visible.ts";

export interface Issue {
  title: string;
  body: string;
  /** Its number on GitHub. */
  number?: number;
}

/** One text, or the files of a folder. */
export type IssueSource = string | { name: string; text: string }[];

const fromGh = z.object({
  number: z.optional(z.int().check(z.positive())),
  title: z.string(),
  body: z.nullish(z.string()),
});
const GH_HINT = "Make it with: gh issue list --json number,title,body";
const FIRST_HEADING = /^ {0,3}#{1,6}[ \t]+|[ \t]+#+[ \t]*$/g;

export async function readIssues(source: IssueSource): Promise<Issue[]> {
  for (const { name, text } of typeof source === "string" ? [{ name: "The file of titles", text: source }] : source) {
    // A replacement character is what is left of another encoding, unless an issue quotes one.
    if (text.includes("\0") || (text.includes("\uFFFD") && !isJson(text))) {
      throw new TgpError("USAGE", `${name} is not UTF-8 text.`, "Save it as UTF-8.");
    }
  }
  const issues = typeof source === "string" ? await issuesIn(source.replace(/\r\n?/g, "\n")) : await ofFiles(source);
  assertWithin("titles", issues.length, "Titles in the list", "Split it.");
  if (issues.length === 0 && !(typeof source === "string" && isJson(source))) {
    throw new TgpError("USAGE", "The list of titles is empty.", "Write a title on each line.");
  }
  return issues;
}

function isJson(text: string): boolean {
  return /^\s*(\[\s*(\]\s*$|\{)|\{\s*")/.test(text);
}

async function issuesIn(text: string): Promise<Issue[]> {
  if (isJson(text)) return cleaned(ofJson(text), await markdownParser());
  const parse = /^ {0,3}##[ \t]/m.test(text) ? await markdownParser() : undefined;
  const sections = parse ? sectionsOf(text, parse) : [];
  if (parse && sections.length > 0) return cleaned(sections, parse);
  // Each of its lines would otherwise start an agent.
  if (/"title"\s*:\s*"/.test(text) && text.split("\n").some((line) => isJson(line) || /^\s*"title"/.test(line))) {
    throw new TgpError("USAGE", "The list has JSON with other text around it.", GH_HINT);
  }
  return text.split("\n").flatMap((line) => (line.trim() === "" ? [] : { title: line, body: "" }));
}

function ofJson(text: string): Issue[] {
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch (error) {
    throw new TgpError("USAGE", `The list starts as JSON, but is none: ${oneLine(String(error), 200)}`, GH_HINT);
  }
  return [value].flat().map((entry, index) => {
    const { data } = fromGh.safeParse(entry);
    if (data) return { ...data, body: data.body ?? "" };
    throw new TgpError(
      "USAGE",
      `Entry ${index + 1} of the list needs a "title" that is text, and its "number" must be a whole number.`,
      GH_HINT,
    );
  });
}

/** A line in a code block is no heading, and neither is one above a row of dashes, which is more often a rule. */
function sectionsOf(text: string, parse: Parse): Issue[] {
  const root = parse(text);
  const starts = ("children" in root ? root.children : [])
    .flatMap((node) => (node.type === "heading" && node.depth === 2 ? (node.position?.start.offset ?? []) : []))
    .filter((offset) => text.startsWith("##", offset));
  return starts.map((start, index) => titled(text.slice(start, starts[index + 1]), parse));
}

async function ofFiles(files: { name: string; text: string }[]): Promise<Issue[]> {
  const parse = await markdownParser();
  const issues = files.flatMap(({ name, text }) => {
    if (isJson(text)) return ofJson(text);
    assertWithin("issueBytes", Buffer.byteLength(text), name, "Shorten it.");
    const [header = "", title] = /^\s*---\n(?:.*\n)*?title: *["']?(.+?)["']? *\n(?:.*\n)*?---\n/.exec(text) ?? [];
    if (title) return { title, body: text.slice(header.length) };
    return text.trim() === "" ? [] : titled(visibleMarkdown(text, parse), parse);
  });
  return cleaned(issues, parse);
}

/** The first line is the title. */
function titled(text: string, parse: Parse): Issue {
  const [first = "", ...rest] = text.split("\n");
  return { title: visibleMarkdown(first, parse).replace(FIRST_HEADING, ""), body: rest.join("\n") };
}

function cleaned(issues: Issue[], parse: Parse): Issue[] {
  assertWithin("titles", issues.length, "Titles in the list", "Split it.");
  return issues.map(({ title: written, body, number }, index) => {
    const title = oneLine(visibleCharacters(written));
    if (/^#*$/.test(title)) throw new TgpError("USAGE", `Issue ${index + 1} of the list has no title.`, "Give it one.");
    assertWithin("issueBytes", Buffer.byteLength(body), `The text of "${oneLine(title, 60)}"`, "Shorten it.");
    return { title, body: visibleMarkdown(body, parse), number };
  });
}
