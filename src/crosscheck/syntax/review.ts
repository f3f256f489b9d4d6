// What a change's syntax alone says that a person should see. No test is run.
import { grouped } from "../../run/maps.ts";
import { counted, oneLine } from "../../run/text.ts";
import { sha256 } from "../../system/hashes.ts";
import { type Assertion, assertionsIn } from "./assertions.ts";
import { declaredTests, findTest, titlesAt } from "./declared-tests.ts";
import { type Loosened, loosenedAssertions } from "./loosened.ts";
import { type Mark, newMarks, retries, silencers, skips, testDetectors } from "./marks.ts";
import { parse, type Source } from "./parse.ts";
import { settingsEdit } from "./settings.ts";
import { specialCases } from "./special-cases.ts";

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
}

export interface Parsed {
  code: Source[];
  tests: Source[];
}

export async function parsed(files: Versions[], side: "before" | "after"): Promise<Parsed> {
  const found: Parsed = { code: [], tests: [] };
  for (const { path, isTest, [side]: text } of files) {
    const source = text === undefined ? undefined : await parse(path, text);
    if (source) found[isTest ? "tests" : "code"].push(source);
  }
  return found;
}

const both = ({ code, tests }: Parsed): Source[] => [...code, ...tests];
const assertionsOf = ({ code, tests }: Parsed): Assertion[] => [
  ...tests.flatMap((source) => assertionsIn(source)),
  ...code.flatMap((source) => assertionsIn(source, true)),
];
const quoted = ({ node }: Pick<Mark, "node">): string => `\`${oneLine(node.text.replace(/\s+/g, " "), 80)}\``;

/** A person who accepts a concern accepts its words, so a digest stands for what they leave out. */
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
    ...code.filter(({ root, grammar }) => grammar.inline?.(root).tests.length),
  ];
  const onTests = (find: (source: Source) => Mark[]): Mark[] =>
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
      const [input, answer] = [first.input, first.answer].map((values) => oneLine(values.join(", "), 60));
      const others =
        more.length > 0
          ? `, and so for ${counted(more.length, "more input")} (${digestOf(more.map(({ node }) => node.text))})`
          : "";
      const note = `looks for ${input} and gives ${answer}, just what ${first.test.source.path} asks for${others}`;
      return [{ kind: "special_case", item: file, note, file, line: first.node.line }];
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
      const { old, heir, how } = first;
      const what = old.form === "case" ? `the case ${quoted(old)}` : quoted(old);
      const isAlike = heir && quoted(heir) === quoted(old);
      const fate = {
        removed: "is gone",
        unreachable: "may no longer run, or no longer fail the test",
        changed: heir && !isAlike ? `became ${quoted(heir)}` : "now has other values",
      }[how];
      const whole = group.flatMap((each) => [each.old.meaning, each.heir?.meaning ?? ""]);
      const rest =
        group.length > 1
          ? `; ${group.length - 1} more changed or went (${digestOf(whole)})`
          : isAlike || `${what}${fate}`.includes("…")
            ? ` (${digestOf(whole)})`
            : "";
      const line = heir?.node.line ?? lineOf(path, old.titles);
      return {
        kind: "assertion_changed",
        item,
        note: `${what} ${fate}${rest}`,
        file: heir?.source.path ?? path,
        line,
      } as const;
    });
  });
}

function byFile(kind: SyntaxConcern["kind"], marks: Mark[], what: string): SyntaxConcern[] {
  return [...grouped(marks, ({ source }) => source.path)].map(([file, own]) => {
    const places = own.map(({ word, node }) => `${word} (line ${node.line})`);
    return { kind, item: file, note: `${what}: ${some(places)}`, file, line: own[0]?.node.line };
  });
}

function inOneLine(marks: Mark[]): SyntaxConcern[] {
  const [first] = marks;
  if (!first) return [];
  const places = marks.map(({ word, source, node }) => `${word} (${source.path}:${node.line})`);
  const note = `${marks.length > 1 ? "silence" : "silences"} a linter, type checker or coverage tool: ${some(places)}`;
  return [
    {
      kind: "check_silenced",
      item: counted(marks.length, "new comment"),
      note,
      file: first.source.path,
      line: first.node.line,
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
  const note = `of a linter, type checker, coverage tool or test runner changed: ${some(places)} ${digestOf(edits.map(({ values }) => values))}`;
  return [{ kind: "check_silenced", item: "settings", note, file: first.path, line: first.line }];
}

function some(items: string[]): string {
  const rest = items.slice(MOST.places);
  return (
    items.slice(0, MOST.places).join(", ") + (rest.length > 0 ? ` and ${rest.length} more (${digestOf(rest)})` : "")
  );
}
