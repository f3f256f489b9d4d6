// What `tgp prove` answers.
import {
  type Finding,
  functionOf,
  type How,
  isConcern,
  nameOf,
  namesOf,
  ofKind,
  type Report,
  statementsIn,
} from "../../crosscheck/index.ts";
import type { Concern } from "../../run/events.ts";
import type { Input } from "../table/commands.ts";

export interface ProveReport extends ReturnType<typeof statementsIn> {
  ok: boolean;
  /** With "broken", a concern leaves `ok` true. */
  fail_on: "concern" | "broken";
  proved: string[];
  broken: string[];
  already_failing: string[];
  flaky: string[];
  concerns: (Concern & { output?: string })[];
  /** Why no test proves the change, if none does. */
  no_proof?: string;
  /** The tests that fail on the old code, and yet prove nothing. */
  not_proofs: { test: string; file: string; note: string }[];
  /** The same as `no_proof`, where one has to. */
  unproved?: string;
  /** The tests of the four lists again, each with its place and what was seen. */
  tests: ReportedTest[];
  /** The broken tests and the proving ones, each with its failure. */
  failures: { test: string; file: string; line?: number; on: "new" | "old"; how?: How; message: string }[];
  /** The changed files that were taken as tests, and those of them that the command did not run. */
  test_files: string[];
  not_run: string[];
  passed: number;
  /** Null where only exit codes could be read. */
  runner: string | null;
  command: string;
  command_from: string;
  passed_over: { command: string; why: string }[];
  base: string | null;
  warnings: string[];
}

export interface ReportedTest {
  result: keyof typeof KINDS;
  test: string;
  /** The test function, where this is one of its cases. */
  group?: string;
  file?: string;
  line?: number;
  how?: How;
  note: string;
}

const KINDS = { broken: "broken", proved: "proof", already_failing: "already_failing", flaky: "flaky" };
const MOST = { failures: 100, tests: 1000 };

export function reportOf(
  report: Report,
  mask: (text: string) => string,
  { require_proof: needsProof, fail_on = "concern" }: Input<"prove">,
): Omit<ProveReport, "command" | "command_from" | "passed_over" | "base" | "warnings"> {
  const names = (kind: string): string[] => namesOf(report, kind).map(mask);
  const nameIn = ({ item, tests: [test] = [] }: Finding): string => mask(test ? nameOf(test) : item);
  const failures = (kind: string, on: "new" | "old"): ProveReport["failures"] =>
    ofKind(report, kind)
      .slice(0, MOST.failures)
      .map((finding) => {
        const { file = "", line, how, output = "" } = finding;
        return { test: nameIn(finding), file, line, on, how, message: mask(output) };
      });
  const tests = (result: ReportedTest["result"]): ReportedTest[] =>
    ofKind(report, KINDS[result])
      .slice(0, MOST.tests)
      .map((finding) => {
        const { file, line, how, note, tests: [test] = [] } = finding;
        return { result, test: nameIn(finding), group: test?.group && mask(functionOf(test)), file, line, how, note };
      });
  const [proved, broken] = [names("proof"), names("broken")];
  const concerns = report.findings.filter(isConcern);
  const noProof = proved.length > 0 ? undefined : mask(whyNoProof(report));
  return {
    ok: broken.length === 0 && (concerns.length === 0 || fail_on === "broken") && !(needsProof && noProof),
    fail_on,
    ...{ proved, broken, already_failing: names("already_failing"), flaky: names("flaky") },
    concerns: concerns.map(({ kind, item, note, file, line, output }) => ({
      kind,
      item: mask(item),
      note: mask(note),
      file,
      line,
      output: output && mask(output),
    })),
    ...statementsIn(report),
    no_proof: noProof,
    not_proofs: ofKind(report, "no_proof").flatMap(({ tests = [], item }) =>
      tests.map((test) => ({ test: mask(nameOf(test)), file: test.file, note: item })),
    ),
    unproved: needsProof ? noProof : undefined,
    tests: (["broken", "proved", "already_failing", "flaky"] as const).flatMap(tests),
    failures: [...failures("broken", "new"), ...failures("proof", "old")],
    test_files: report.testFiles,
    not_run: report.notRun,
    passed: report.passed,
    runner: report.runner,
  };
}

function whyNoProof(report: Report): string {
  const [reason] = ofKind(report, "no_proof");
  if (reason) return reason.note;
  const isBarred = report.findings.some((finding) => isConcern(finding) && finding.kind !== "unverified");
  return isBarred
    ? "the tests that fail on the old code are concerns themselves"
    : "none could be seen to fail on the old code and pass on the new";
}
