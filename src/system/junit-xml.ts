import { statSync } from "node:fs";
import { stripVTControlCharacters } from "node:util";
import { XMLParser, XMLValidator } from "fast-xml-parser";
import { findMatches } from "./find-files.ts";

export interface TestCase {
  /** The class and the title together. */
  name: string;
  title: string;
  owner: string;
  file: string;
  outcome: "passed" | "failed" | "skipped";
  /** What the report says of a failure. */
  reason: string;
  /** What a test that failed printed. */
  output?: string;
}

type Element = Record<string, unknown>;

const ENTITIES: Record<string, string> = { lt: "<", gt: ">", amp: "&", quot: '"', apos: "'" };

/** Each report with a stamp that any write changes. An old one is never deleted: it may be the user's. */
export async function findReports(glob: string, workdir: string): Promise<Map<string, string>> {
  const named = await findMatches(glob, workdir, false);
  const paths = named.length > 0 ? named : await findMatches(`${glob.replace(/\/$/, "")}/**/*.xml`, workdir, false);
  return new Map(
    paths.map((path) => {
      const { ino, size, mtimeNs, ctimeNs } = statSync(path, { bigint: true });
      return [path, `${ino} ${size} ${mtimeNs} ${ctimeNs}`];
    }),
  );
}

/** The tests in a JUnit report. A failure outside any test, as when a file did not load, counts as a failed one. */
export function parseJunit(item: string, content: string): TestCase[] | { fault: string; detail?: string } {
  const xml = content.trim();
  // The parser alone takes a report that was cut off for a whole one.
  const validity = XMLValidator.validate(xml);
  if (validity !== true)
    return { fault: "is not well-formed XML; it may have been cut off", detail: validity.err.msg.slice(0, 300) };
  const document: Element = new XMLParser({
    ignoreAttributes: false,
    attributeNamePrefix: "@",
    parseTagValue: false,
    // A report has no use for entities of its own, and they can be made to fill the memory.
    processEntities: false,
    // This takes a quarter of the time, and few reports need it.
    removeNSPrefix: /<[\w.-]+:/.test(xml),
    jPath: false,
  }).parse(xml);
  const suites = suitesIn(document);
  if (suites.length === 0) return { fault: "is not a JUnit report: it has no testsuite" };
  return suites.flatMap((suite) => testsIn(suite, item));
}

function suitesIn(parent: Element): Element[] {
  return children(parent, "testsuites", "testsuite");
}

function testsIn(suite: Element, parentName: string): TestCase[] {
  const name = textOf(suite["@name"]) || parentName;
  const tests = [
    ...children(suite, "testcase").map(testCase),
    ...suitesIn(suite).flatMap((inner) => testsIn(inner, name)),
  ];
  const faults = children(suite, "failure", "error");
  const declared = Number(suite["@failures"] ?? 0) + Number(suite["@errors"] ?? 0);
  if (faults.length > 0 || (declared > 0 && !tests.some(({ outcome }) => outcome === "failed"))) {
    tests.push({
      name,
      title: name,
      owner: name,
      file: textOf(suite["@file"]),
      outcome: "failed",
      reason: reasonIn(faults),
    });
  }
  return tests;
}

function testCase(test: Element): TestCase {
  const [owner, title] = [textOf(test["@classname"]), textOf(test["@name"])];
  const name = [...new Set([owner, title])].filter(Boolean).join(" ") || "a test";
  const named = { name, title: title || name, owner, file: textOf(test["@file"]) };
  const faults = children(test, "failure", "error");
  const status = textOf(test["@status"]).toLowerCase();
  // Node writes a failure into a test that is marked as to do, and still exits 0.
  const isToDo = children(test, "skipped").some((skip) => skip["@type"] === "todo");
  if (!isToDo && (faults.length > 0 || /^(fail|error)/.test(status)))
    return { ...named, outcome: "failed", reason: reasonIn(faults), output: textOf(test["system-out"]) };
  const skipped = "skipped" in test || /^(notrun|skip|disabled|ignored)/.test(status);
  return { ...named, outcome: skipped ? "skipped" : "passed", reason: "" };
}

function reasonIn([fault]: Element[]): string {
  const [message, details] = [textOf(fault?.["@message"]), textOf(fault?.["#text"])];
  return stripVTControlCharacters(details.startsWith(message) ? details : `${message}\n${details}`.trim());
}

/** The parser gives one child as itself and several as a list, and an element without attributes as its text. */
function children(parent: Element, ...tags: string[]): Element[] {
  return tags
    .flatMap((tag) => parent[tag] ?? [])
    .map((child) => (typeof child === "object" ? { ...child } : { "#text": child }));
}

function textOf(value: unknown): string {
  return typeof value === "string" ? unescaped(value) : "";
}

export function unescaped(text: string): string {
  return text.replace(/&(#x[\da-f]{1,5}|#\d{1,6}|\w{2,4});/gi, (written, name: string) => {
    if (name.startsWith("#")) return String.fromCodePoint(Number(`0${name.slice(1)}`));
    return ENTITIES[name] ?? written;
  });
}
