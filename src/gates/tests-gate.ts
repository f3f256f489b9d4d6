// The `tests` gate's work: a cross-check of the run's change, told as evidence.

import { posix } from "node:path";
import {
  checkReproduction,
  crossCheck,
  type Finding,
  isConcern,
  namesOf,
  ofKind,
  type Report,
  type Request,
  statementsIn,
} from "../crosscheck/index.ts";
import type { Difference } from "../git/diff.ts";
import { objectSizes } from "../git/objects.ts";
import { bareConcern } from "../run/concerns.ts";
import type { Check, TestSummary } from "../run/events.ts";
import { eachTestList } from "../run/findings.ts";
import { LIMITS } from "../run/limits.ts";
import { counted, indented, listed, shortened } from "../run/text.ts";
import {
  type ChangedPath,
  type ChangeEvidence,
  type Evidence,
  failed,
  type GateContext,
  passed,
  Unverified,
} from "./gate.ts";

export interface TestsKeys extends Pick<Request, "command" | "proof" | "mutantsS"> {
  expectsFailure: boolean;
  sinceStage: boolean;
}

const SHOWN = { messages: 5, characters: 4000 };

export async function checkTestsGate(keys: TestsKeys, context: GateContext): Promise<Evidence> {
  const { change } = context;
  if (!change?.tree) throw new Unverified("tests", "the workdir lies outside the worktree, so there is no old code");
  const changes = differences(change, change.run);
  const proven = keys.sinceStage ? differences(change, change.stage) : changes;
  const fix = keys.proof === "bug" ? differences(change, change.stage) : undefined;
  const { repo, scope, tree, head } = change;
  const request = { ...context, ...keys, repo, scope, tree, head, changes, proven, fix };
  const report = await (keys.expectsFailure ? checkReproduction(request) : crossCheck(request));
  const needsProof = keys.expectsFailure || keys.proof !== "none";
  return {
    checks: keys.expectsFailure ? reproductionChecks(report) : checksOf(report, needsProof),
    output: explanationOf(report, needsProof) || undefined,
    // A test that fails on the old code proves nothing until it passes on the new.
    tests: summaryOf(report, keys.expectsFailure ? [] : namesOf(report, "proof")),
    concerns: report.findings.filter(isConcern).map(bareConcern),
  };
}

/** Where the content that the run started from is not in this clone, the base's stands for it. */
function differences({ repo, scope }: ChangeEvidence, paths: ChangedPath[]): Difference[] {
  const inherited = paths.flatMap(({ from, base }) => (from && from.blob !== base?.blob ? from.blob : []));
  const present = objectSizes(repo, inherited);
  const missing = new Set(inherited.filter((blob) => !present.has(blob)));
  return paths.map(({ path, from, to, base }) => ({
    path: posix.join(scope, path),
    from: from && missing.has(from.blob) ? base : from,
    to,
  }));
}

function checksOf(report: Report, needsProof: boolean): Check[] {
  const [broken, proofs] = [ofKind(report, "broken"), ofKind(report, "proof")];
  const some = (kind: string, item: string, what: string): Check[] => {
    const items = ofKind(report, kind).map((finding) => finding.item);
    return items.length > 0 ? [passed(item, `${what}: ${listed(items, 5)}`)] : [];
  };
  const counts =
    report.runner === null
      ? "no runner that tgp knows reported, so only exit codes were compared"
      : `${report.passed} passed (${report.runner})`;
  return [
    ...broken
      .slice(0, LIMITS.storedTests)
      .map(({ item, how, note, tests }) => failed(item, tests && how !== "did_not_load" ? "fails" : note)),
    ...(broken.length > LIMITS.storedTests ? [failed("tests", `${broken.length - LIMITS.storedTests} more fail`)] : []),
    ...(needsProof && proofs.length + broken.length === 0 ? [lackOfProof(report, "proof")] : []),
    ...some("proof", "proof", "fails on the old code and passes on the new"),
    passed("tests", counts),
    ...some("already_failing", "already failing", "failed before this change too"),
    ...some("flaky", "flaky", "passed and failed on the same files"),
  ];
}

function reproductionChecks(report: Report): Check[] {
  const failing = ofKind(report, "proof").slice(0, LIMITS.storedTests);
  return failing.length > 0 ? failing.map(({ item, note }) => passed(item, note)) : [lackOfProof(report, "tests")];
}

/** The gate fails where there is shown to be no proof. Where that is in doubt, a concern takes it to a person. */
function lackOfProof(report: Report, item: string): Check {
  const [reason] = ofKind(report, "no_proof");
  const isInDoubt = !reason && report.findings.some(isConcern);
  return isInDoubt
    ? passed(item, "could not be shown, which is a concern")
    : failed(item, reason?.note ?? "no test proves the change");
}

function summaryOf(report: Report, proved: string[]): TestSummary {
  const lists = eachTestList((list) => (list === "proved" ? proved : namesOf(report, list)));
  const first = <Item>(items: Item[]): Item[] => items.slice(0, LIMITS.storedTests);
  const { untested, unjudged, statements } = statementsIn(report);
  const isJudged = unjudged.length + statements.noticed + statements.untested + statements.not_tried > 0;
  return {
    runner: report.runner,
    code: report.code,
    ...(report.code === "changed" && isJudged
      ? { untested: first(untested), unjudged: first(unjudged), statements }
      : {}),
    ...eachTestList((list) => first(lists[list])),
    counts: { passed: report.passed, ...eachTestList((list) => lists[list].length) },
  };
}

/** The messages of the broken tests first, and then those behind the concerns. */
function explanationOf(report: Report, needsProof: boolean): string {
  const broken = ofKind(report, "broken");
  const unproved = needsProof && broken.length === 0 ? ofKind(report, "no_proof") : [];
  const all: Pick<Finding, "item" | "output">[] = [
    ...broken,
    ...unproved.map(({ output }) => ({ item: "On the old code", output })),
    ...report.findings.filter(isConcern),
  ].filter(({ output }) => output);
  const shown = all.slice(0, SHOWN.messages);
  const blocks = shown.map(
    ({ item, output = "" }) => `${item}\n${indented(shortened(output, SHOWN.characters / shown.length), "  ")}`,
  );
  return [
    ...blocks,
    ...(all.length > shown.length ? [`The log has ${counted(all.length - shown.length, "more message")}.`] : []),
  ].join("\n\n");
}
