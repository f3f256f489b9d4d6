// What a cross-check answers.
import type { Change } from "./change/change.ts";
import { type How, nameOf, type Test } from "./results.ts";
import { lineOfTest } from "./syntax/index.ts";

/** A finding of any other kind is a concern: it fails nothing, and goes to a person. */
const NO_CONCERNS = [
  ...["broken", "already_failing", "flaky", "proof", "no_proof"],
  // Of a changed statement. One that is "noticed_before" is noticed by the old tests too.
  ...["noticed", "noticed_before", "untested", "not_tried", "unjudged"],
];

export interface Finding {
  /** A "no_proof" says why there is none. It also takes back an earlier "proof" of the same tests. */
  kind: string;
  /** What it is about: a test, a file or the command. With `note`, it is stored, so neither quotes a file or a test's output. */
  item: string;
  note: string;
  /** From the repository's root, with the line in the new version. For a test, the line is filled in. */
  file?: string;
  line?: number;
  tests?: Test[];
  /** How they failed. */
  how?: How;
  /** It quotes the tests, so it is never stored. */
  output?: string;
}

export interface Report {
  /** Null where only exit codes could be read. */
  runner: string | null;
  passed: number;
  findings: Finding[];
  /** The changed files that were taken as tests, and those of them that declare tests which the command did not run. */
  testFiles: string[];
  notRun: string[];
  /** Whether anything changed but tests, prose, comments, formatting and types. */
  code: "changed" | "unchanged";
  /** Files changed while the tests ran in the worktree, so all results are from the copy. */
  isMoved?: boolean;
}

const MOST_PLACED = 100;

export function ofKind({ findings }: Pick<Report, "findings">, kind: string): Finding[] {
  return findings.filter((finding) => finding.kind === kind);
}

/** The names of the tests that findings of this kind are about, without their files. */
export function namesOf(report: Pick<Report, "findings">, kind: string): string[] {
  return ofKind(report, kind).flatMap(({ item, tests }) => tests?.map(nameOf) ?? item);
}

export function isConcern({ kind }: Finding): boolean {
  return !NO_CONCERNS.includes(kind);
}

/** The findings without the proofs that a later check took back. A test that is itself a concern is no proof either. */
export function settled(findings: Finding[]): Finding[] {
  const against = findings.filter((finding) => finding.kind === "no_proof" || isConcern(finding));
  const barred = new Set(against.flatMap(({ tests = [] }) => tests.map(({ key }) => key)));
  const standing = findings.filter(
    ({ kind, tests = [] }) => kind !== "proof" || !tests.some(({ key }) => barred.has(key)),
  );
  return standing.some(({ kind }) => kind === "proof")
    ? standing.filter(({ kind, tests }) => kind !== "no_proof" || tests)
    : standing;
}

export async function withLines(findings: Finding[], change: Change): Promise<Finding[]> {
  const unplaced = findings.filter(({ file, line, tests }) => file && line === undefined && tests?.[0]?.titles.length);
  const wanted = new Set(unplaced.slice(0, MOST_PLACED));
  const files = [...new Set([...wanted].map(({ file = "" }) => file))];
  const texts = change.textsIn(change.new, files);
  return Promise.all(
    findings.map(async (finding) => {
      const { file = "", tests: [test] = [] } = finding;
      const text = wanted.has(finding) ? texts[files.indexOf(file)] : undefined;
      return text === undefined || !test ? finding : { ...finding, line: await lineOfTest(file, text, test.titles) };
    }),
  );
}
