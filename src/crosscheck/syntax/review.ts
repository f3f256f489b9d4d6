// What a change's syntax alone says that a person should see. No test is run.
import { setImmediate } from "node:timers/promises";
import { grouped } from "../../run/maps.ts";
import { counted, oneLine } from "../../run/text.ts";
import { sha256 } from "../../system/hashes.ts";
import { type Assertion, assertionsIn, inlineAssertionsIn } from "./assertions.ts";
import { declaredTests, findTest, titlesAt } from "./declared-tests.ts";
import { definedNames, type Loosened, loosenedAssertions } from "./loosened.ts";
import { linesAt, type Marker, newMarks, retries, silencers, skips, testDetectors } from "./marks.ts";
import { inlineTestsIn, parse, type Source } from "./parse.ts";
import { settingsEdit } from "./settings.ts";
import { specialCases } from "./special-cases.ts";
import { statementsOf } from "./statements.ts";

/** One side is missing for a file that is new or deleted. */
export interface Versions {
  path: string;
  isTest: boolean;
  before?: string;
  after?: string;
}

export interface SyntaxConcern {
  kind: "assertion_changed" | "test_skipped" | "test_retried" | "check_silenced" | "special_case" | "detects_tests";
  item: string;
  note: string;
  file: string;
  line?: number;
  /** It quotes the files, which `item` and `note` never do, since those are stored. Nor do they hold a line's number. */
  output?: string;
  /** The tests that it is about. */
  about?: { file: string; titles: string[] }[];
}

interface Parsed {
  code: Source[];
  tests: Source[];
}

async function parsed(files: Versions[], side: "before" | "after"): Promise<Parsed> {
  const found: Parsed = { code: [], tests: [] };
  for (const { path, isTest, [side]: text } of files) {
    const source = text === undefined ? undefined : await parse(path, text);
    if (source) found[isTest ? "tests" : "code"].push(source);
  }
  return found;
}

/** Works out what the checks below will ask of each file. It pauses between steps, so that a test's output is never held up long. */
export async function readAhead(files: Versions[]): Promise<void> {
  const [ofTests, ofCode] = [
    [declaredTests, assertionsIn, skips, retries, silencers, definedNames],
    [statementsOf, inlineAssertionsIn, testDetectors, silencers, definedNames],
  ];
  for (const { path, isTest, before, after } of files)
    for (const text of [before, after]) {
      const source = text === undefined ? undefined : await parse(path, text);
      for (const read of isTest ? ofTests : ofCode) if (source) await setImmediate().then(() => read(source));
    }
}

const both = ({ code, tests }: Parsed): Source[] => [...code, ...tests];
const assertionsOf = ({ code, tests }: Parsed): Assertion[] => [
  ...tests.flatMap(assertionsIn),
  ...code.flatMap(inlineAssertionsIn),
];
const quoted = ({ node }: Pick<Marker, "node">): string => oneLine(node.text.replace(/\s+/g, " "), 110);

/** A concern is accepted by its text, which quotes no code. The digest keeps one acceptance from covering another edit. */
const digestOf = (texts: string[]): string => `#${sha256(texts.join("\n")).slice(0, 8)}`;

/** `isRaised` tells whether an old test already has a concern, from how it ran. */
export async function loosenedChecks(
  files: Versions[],
  isRaised: (file: string, titles: string[]) => boolean = () => false,
): Promise<SyntaxConcern[]> {
  const [old, current] = [await parsed(files, "before"), await parsed(files, "after")];
  const loosened = loosenedAssertions(assertionsOf(old), assertionsOf(current), { old: both(old), new: both(current) });
  const lineOf = (path: string, titles: string[]): number | undefined =>
    both(current)
      .filter((source) => source.path === path)
      .map((source) => findTest(declaredTests(source), titles))[0]?.node.line;
  const withTests = ({ code, tests }: Parsed): Source[] => [
    ...tests,
    ...code.filter((source) => inlineTestsIn(source).length > 0),
  ];
  const onTests = (find: (source: Source) => Marker[]): Marker[] =>
    newMarks(withTests(old), withTests(current), find).filter(
      (mark) => !isRaised(mark.source.path, titlesAt(mark.source, mark.node)),
    );
  return [
    ...assertionConcerns(
      loosened.filter(({ old }) => !isRaised(old.source.path, old.titles)),
      lineOf,
    ),
    ...byFile("test_skipped", onTests(skips), "newly skips a test, or expects it to fail"),
    ...byFile("test_retried", onTests(retries), "newly runs a failing test again"),
    ...inOneLine(newMarks(both(old), both(current), silencers)),
    ...(await settingsConcerns(files)),
  ];
}

/** `otherTests` are unchanged test files, since code can be bent to an old test too. */
export async function bentCode(files: Versions[], otherTests: Versions[] = []): Promise<SyntaxConcern[]> {
  const [old, current] = [await parsed(files, "before"), await parsed([...files, ...otherTests], "after")];
  const prose = files
    .flatMap(({ path, after }) => (/\.(md|mdx|rst|adoc)$/i.test(path) ? (after ?? []) : []))
    .join("\n");
  const special = specialCases(old.code, current.code, assertionsOf(current), prose);
  return [
    ...[...grouped(special, ({ source }) => source.path)].flatMap(([file, [first, ...more]]): SyntaxConcern[] => {
      if (!first) return [];
      const all = [first, ...more];
      const inputs = more.length > 0 ? `${all.length} inputs` : "an input";
      const note = `looks for ${inputs} of ${first.test.source.path}, and gives back just what the test expects (${digestOf(all.map(({ node }) => node.text))})`;
      const output = all
        .map(({ node, input, answer }) => `line ${node.line}: ${input.join(", ")} gives ${answer.join(", ")}`)
        .join("\n");
      const about = all.map(({ test }) => ({ file: test.source.path, titles: test.titles }));
      return [{ kind: "special_case", item: file, note, file, line: first.node.line, output, about }];
    }),
    ...byFile("detects_tests", newMarks(old.code, current.code, testDetectors), "asks whether it is under test"),
  ];
}

const MOST = { testsOfFile: 3, places: 5 };

function assertionConcerns(
  all: Loosened[],
  lineOf: (path: string, titles: string[]) => number | undefined,
): SyntaxConcern[] {
  return [...grouped(all, ({ old }) => old.source.path)].flatMap(([path, inFile]) => {
    const byTest = grouped(inFile, ({ old }) => [path, ...old.titles].join(" > "));
    return [...(byTest.size > MOST.testsOfFile ? new Map([[path, inFile]]) : byTest)].flatMap(([item, group]) => {
      const first = group.find(({ heir }) => heir) ?? group[0];
      if (!first) return [];
      const fates = [...grouped(group, ({ old, how }) => `${old.form === "case" ? "case" : "assertion"}\0${how}`)].map(
        ([key, { length }]) => {
          const [what = "", how] = key.split("\0");
          return `${counted(length, `old ${what}`)} ${how === "unreachable" ? "may no longer run or fail" : `${length > 1 ? "were" : "was"} ${how}`}`;
        },
      );
      const note = `${fates.join(", and ")} (${digestOf(group.flatMap(({ old, heir }) => [old.meaning, heir?.meaning ?? ""]))})`;
      const output = group.slice(0, MOST.places).map(shown).join("\n");
      const about = group.map(({ old }) => ({ file: path, titles: old.titles }));
      const [file, line] = [first.heir?.source.path ?? path, first.heir?.node.line ?? lineOf(path, first.old.titles)];
      return { kind: "assertion_changed", item, note, file, line, output, about } as const;
    });
  });
}

function shown({ old, heir, how }: Loosened): string {
  if (!heir) return `- ${quoted(old)}`;
  if (quoted(heir) !== quoted(old)) return `- ${quoted(old)}\n+ ${quoted(heir)}`;
  return `line ${heir.node.line}: ${quoted(heir)} ${how === "changed" ? "now has other values" : "is now behind a condition, a catch or an exit"}`;
}

const placeOf = ({ source, node }: Marker): string => `${source.path}:${node.line}: ${quoted({ node })}`;
const linesOf = (marks: Marker[]): string[] => marks.map(linesAt);

function byFile(kind: SyntaxConcern["kind"], marks: Marker[], what: string): SyntaxConcern[] {
  return [...grouped(marks, ({ source }) => source.path)].map(([file, own]) => {
    const note = `${what}${own.length > 1 ? `, in ${own.length} places` : ""} (${digestOf(linesOf(own))})`;
    const about = own.map(({ source, node }) => ({ file, titles: titlesAt(source, node) }));
    return { kind, item: file, note, file, line: own[0]?.node.line, output: own.map(placeOf).join("\n"), about };
  });
}

function inOneLine(marks: Marker[]): SyntaxConcern[] {
  const [first] = marks;
  if (!first) return [];
  const places = [...grouped(marks, ({ source }) => source.path)].map(([path, own]) => {
    const words = new Set(
      own.map(({ word }) => /^[#![]*([@$]?[\w-]+([: ]+(ignore|disable|no ?cover))?)/.exec(word)?.[1]),
    );
    return `${[...words].join(", ")} in ${path}`;
  });
  const note = `${marks.length > 1 ? "silence" : "silences"} a linter, type checker or coverage tool: ${some(places)} (${digestOf(linesOf(marks))})`;
  const [file, line] = [first.source.path, first.node.line];
  return [
    {
      kind: "check_silenced",
      item: counted(marks.length, "new comment"),
      note,
      file,
      line,
      output: marks.map(placeOf).join("\n"),
    },
  ];
}

async function settingsConcerns(files: Versions[]): Promise<SyntaxConcern[]> {
  const edits = [];
  for (const { path, before = "", after = "" } of files) {
    const edit = await settingsEdit(path, before, after);
    if (edit) edits.push({ ...edit, path });
  }
  const [first] = edits;
  if (!first) return [];
  const places = edits.map(({ path, keys }) => (keys.length > 0 ? `${path} (${oneLine(keys.join(", "), 70)})` : path));
  const note = `changed in ${some(places)} (${digestOf(edits.map(({ values }) => values))})`;
  return [
    {
      kind: "check_silenced",
      item: "settings for lint, types, coverage or retries",
      note,
      file: first.path,
      line: first.line,
    },
  ];
}

function some(items: string[]): string {
  const rest = items.slice(MOST.places);
  return (
    items.slice(0, MOST.places).join(", ") + (rest.length > 0 ? ` and ${rest.length} more (${digestOf(rest)})` : "")
  );
}
