// What the formats of a report, and the pre-push hook's words, have in common.
import { concernText, placeOf, statementsText } from "../../run/findings.ts";
import { grouped } from "../../run/maps.ts";
import { counted, listed } from "../../run/text.ts";
import type { Problem, RunReport, TaskReport, VerifyReport } from "./report.ts";

const MOST_FINDINGS = 30;

export function headline(report: VerifyReport): string {
  const flags = flagsOf(report);
  return `${verdictOf(report)}${flags.length > 0 ? `, with ${flags.join(", ")}` : ""}`;
}

/** A pass that has any of these is never shown with a plain tick. */
export function flagsOf({ runs, concerns, failing, unchecked, counts }: VerifyReport): string[] {
  const rulings = runs.filter(({ used }) => used).flatMap(({ approvals }) => approvals);
  const flags = {
    "failing gate": failing.length,
    "untested run": unchecked.length,
    override: rulings.filter(({ kind }) => kind === "override").length,
    concern: concerns.length,
    "already failing test": counts.already_failing,
  };
  return Object.entries(flags).flatMap(([noun, count]) => (count > 0 ? counted(count, noun) : []));
}

export interface FindingLine {
  word: "concern" | "failing" | "not tested" | "override" | "already failing" | "untested" | "overall" | "proved by";
  text: string;
  file?: string;
  line?: number;
}

/** What comes straight after the heading. Only `proved by` is good news, so a change that fails is not given it. */
export function findingsIn(report: VerifyReport): FindingLine[] {
  const { ok, concerns, failing, unchecked, runs, already_failing, proved, counts, untested, statements } = report;
  const lines = (
    word: FindingLine["word"],
    all: (string | Omit<FindingLine, "word">)[],
    total = all.length,
  ): FindingLine[] => {
    const shown = all.slice(0, MOST_FINDINGS);
    const rest = total > shown.length ? [`and ${total - shown.length} more`] : [];
    return [...shown, ...rest].map((one) => (typeof one === "string" ? { word, text: one } : { word, ...one }));
  };
  const rulings = runs.filter(({ used }) => used).flatMap(({ approvals }) => approvals);
  const noticed = statementsText(statements);
  return [
    ...lines(
      "concern",
      concerns.map(({ file, line, ...concern }) => {
        const text = `${concernText({ ...concern, file, line })} (accepted by ${concern.accepted_by ?? "nobody"})`;
        return { text, file, line };
      }),
    ),
    ...lines(
      "failing",
      failing.map(({ label, tests }) => `gate "${label}"${tests.length > 0 ? `: ${listed(tests)}` : ""}`),
    ),
    ...lines(
      "not tested",
      unchecked.map((id) => `the tests did not run on the final files of run ${id}`),
    ),
    ...lines("override", rulings.filter(({ kind }) => kind === "override").map(rulingOf)),
    ...lines("already failing", already_failing, counts.already_failing),
    ...lines(
      "untested",
      untested.map(({ file, line, note }) => ({ text: `${placeOf({ file, line })}: ${note}`, file, line })),
    ),
    ...lines("overall", noticed ? [noticed] : []),
    ...(ok ? lines("proved by", proved, counts.proved) : []),
  ];
}

function verdictOf({ ok, paths, exempt, runs, problems, review }: VerifyReport): string {
  const lacking = paths.filter(({ how }) => how === "uncovered").length;
  if (!ok && lacking > 0)
    return `Not verified: no finished run accounts for ${lacking} of ${counted(paths.length, "path")}`;
  if (!ok) return `Not verified: ${counted(problems.length, "problem")}`;
  if (paths.length === 0) return exempt === 0 ? "Nothing was checked" : "No changed path needs a run";
  const used = runs.filter((run) => run.used).length;
  const covers = [
    ...(used > 0 ? [counted(used, "run")] : []),
    ...(review ? [`the review of ${listed(review.approvers)}`] : []),
  ];
  return `Verified: ${counted(paths.length, "path")} covered by ${covers.join(" and ")}`;
}

/** Problems that the same step fixes stand together. */
export function byRemedy(problems: readonly Problem[]): [string, Problem[]][] {
  return [...grouped(problems, ({ hint }) => hint)];
}

/** An override or a skip is never worded as a pass. */
export function outcomeOf({ status, skipped, gates }: TaskReport): string {
  if (skipped?.how === "override") return `OVERRIDDEN by ${skipped.by}: ${skipped.reason}`;
  if (skipped) return `skipped by ${skipped.how === "when" ? "its condition" : skipped.by}: ${skipped.reason}`;
  if (status !== "completed") return status.replace("_", " ");
  const passes = gates.filter(({ passed }) => passed).length;
  if (passes < gates.length) return `accepted by a person, with ${counted(gates.length - passes, "gate")} failed`;
  return passes > 0 ? `passed ${counted(passes, "gate")}` : "completed";
}

export function rulingOf({ task, kind, by, note, signer }: RunReport["approvals"][number]): string {
  const proof = signer ? `signed by ${signer}` : "no signature checked";
  return `${task} ${kind === "approved" ? "approved" : "overridden"} by ${by} (${proof})${note ? `: ${note}` : ""}`;
}

export function paramsOf({ params }: RunReport): string[] {
  return Object.entries(params).flatMap(([name, value]) => (value === "" ? [] : `${name}=${value}`));
}

/** The first few of a list, and a line for the rest. */
export function capped<Item>(
  items: readonly Item[],
  most: number,
  line: (item: Item) => string,
  lead: string,
  rank: (item: Item) => number = () => 0,
): string[] {
  const rest = items.length - most;
  // Only where some are cut do those of a higher rank go first.
  const ordered = rest > 0 ? items.toSorted((a, b) => rank(b) - rank(a)) : items;
  return [...ordered.slice(0, most).map(line), ...(rest > 0 ? [`${lead}and ${rest} more`] : [])];
}
