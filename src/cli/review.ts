// What a person reads before they rule. The evidence leads, and after the diff a summary stands beside the question.

import { isDeepStrictEqual } from "node:util";
import type { Skip, TaskEvidence, TestFindings } from "../app/people/evidence.ts";
import { editedAfterReport, type Review } from "../app/people/review.ts";
import { grouped } from "../run/maps.ts";
import { counted, indented, listed, oneLine, shortened } from "../run/text.ts";
import type { FileDiff } from "../worktree/patches.ts";
import { visiblePath } from "../worktree/visible-text.ts";
import { paragraphs } from "./paragraphs.ts";
import { findingLines, gateLines } from "./pretty.ts";
import type { Style } from "./reply.ts";

const UNREAD = {
  missing: "content is not in this clone: have its branch committed and pushed",
  large: "too large to show",
  binary: "binary",
  omitted: "not shown: the change is too large to show whole",
};

/** With `all`, it also shows what this person has approved already. */
export function prettyReview(review: Review, style: Style, all = false): string {
  const { title, task, asks, earlier, unlisted, skips, files } = review;
  const total = (key: "added" | "removed"): number => files.reduce((sum, file) => sum + file[key], 0);
  const change = `${counted(files.length, "file")} changed, +${total("added")} -${total("removed")}`;
  return paragraphs([
    testLines(review, style),
    ...[...earlier, task].map((evidence) => evidenceLines(evidence, style)),
    unlisted > 0 ? [style.dim(`and ${counted(unlisted, "earlier task")}: see tgp log`)] : [],
    ...changeBlocks(review, style, all),
    [`${style.bold(oneLine(title))}  ${change}`, ...files.map((file) => summaryLine(file, style))],
    [...skips.map((skip) => skipLine(skip, style)), ...warningLines(review, style)],
    asks.map((text) => `${style.yellow("asks")} ${indented(text, "     ").trimStart()}`),
  ]);
}

function testLines({ concerns, output, tests, outdated }: TestFindings, style: Style): string[] {
  const more = (list: "proved" | "broken", words: string): string[] => {
    const count = tests ? tests.counts[list] - tests[list].length : 0;
    return count > 0 ? [`${words} ${counted(count, "more test")}`] : [];
  };
  const aside = (list: "already_failing" | "flaky", words: string): string[] =>
    tests?.[list].length ? [style.dim(`${words}: ${oneLine(listed(tests[list]))}`)] : [];
  return [
    ...(outdated ? [`${style.yellow("not tested")} the tests have not run on these files`] : []),
    ...(tests?.broken ?? []).map((name) => `${style.red("failing")} ${oneLine(name)}`),
    ...more("broken", "and"),
    ...findingLines({ concerns }, style),
    ...(output ? indented(output, "  │ ").split("\n").map(style.dim) : []),
    ...findingLines({ ...tests }, style),
    ...more("proved", "and by"),
    ...aside("already_failing", "failing before the change too"),
    ...aside("flaky", "flaky"),
  ];
}

/** By a line's number in the new file, what stands under it. No line of a diff starts with "!", so none can pass for it. */
function remarksOn(path: string, { concerns, tests }: TestFindings): Map<number | undefined, { text: string }[]> {
  const remarks = [
    ...concerns.map((one) => ({ ...one, text: `! concern: ${oneLine(one.note)}` })),
    ...(tests?.untested ?? []).map((one) => ({ ...one, text: `! untested: ${oneLine(one.note)}` })),
  ];
  return grouped(
    remarks.filter(({ file }) => file !== undefined && visiblePath(file) === path),
    ({ line }) => line,
  );
}

function changeBlocks(review: Review, style: Style, all: boolean): string[][] {
  const { files, since } = review;
  const diffs = (of: FileDiff[]): string[][] =>
    of.filter(({ hunks }) => hunks).map((file) => diffLines(file, review, style));
  // As after the approval of a plan, all of it may be new.
  if (!since?.ruling || (files.length > 0 && isDeepStrictEqual(since.files, files))) return diffs(files);
  const { type, by } = since.ruling;
  const heading = `${since.files.length > 0 ? "New" : "Nothing is new"} since ${oneLine(by)} ${type} it`;
  const news = [[style.bold(heading), ...since.files.map((file) => summaryLine(file, style))], ...diffs(since.files)];
  // What was turned down, or what another approved, this person has yet to accept.
  if (all || !since.is_own_approval) return [...news, [style.bold("The whole change")], ...diffs(files)];
  if (files.length === 0) return news;
  return [...news, [style.dim("You approved the rest before. To see it again, add --all.")]];
}

function diffLines({ path, was, hunks, spelled = [] }: FileDiff, findings: TestFindings, style: Style): string[] {
  const paints: Record<string, Style["dim"]> = { "+": style.green, "-": style.red, "@": style.cyan };
  const pending = spelled.toReversed();
  const remarks = remarksOn(path, findings);
  const under = (line: number | undefined): string[] => (remarks.get(line) ?? []).map(({ text }) => style.yellow(text));
  let offset = 0;
  let next = 0;
  const lines = hunks.split("\n").flatMap((line) => {
    next = Number(/^@@ \S+ \+(\d+)/.exec(line)?.[1] ?? next);
    const paint = paints[line.charAt(0)] ?? String;
    const end = offset + line.length;
    let painted = "";
    for (let span = pending.at(-1); span && span[0] < end; span = pending.at(-1)) {
      painted += paint(hunks.slice(offset, span[0])) + style.yellow(hunks.slice(...span));
      offset = span[1];
      pending.pop();
    }
    painted += paint(hunks.slice(offset, end));
    offset = end + 1;
    return /^[+ ]/.test(line) ? [painted, ...under(next++)] : painted;
  });
  return [style.bold(was ? `${was} → ${path}` : path), ...under(undefined), ...lines];
}

function summaryLine({ path, was, status, mode, added, removed, unread, notes = [] }: FileDiff, style: Style): string {
  const remarks = [
    mode && `mode ${[mode.from, mode.to].filter(Boolean).join(" → ")}`,
    ...notes,
    unread && UNREAD[unread],
  ];
  return [
    `  ${status.padEnd(8)} ${was ? `${was} → ` : ""}${path}`,
    ...(added + removed > 0 ? [style.dim(`+${added} -${removed}`)] : []),
    ...remarks.flatMap((remark) => (remark ? style.yellow(remark) : [])),
  ].join("  ");
}

function skipLine({ id, how, by, reason, gates }: Skip, style: Style): string {
  const what = how === "override" ? `overridden by ${oneLine(by)}` : "skipped";
  const excused = gates?.length ? ` (excused: ${oneLine(listed(gates))})` : "";
  return `${style.bold(id)} ${style.yellow(what)} ${oneLine(reason, 300)}${excused}`;
}

/** What must not scroll away with a long diff. */
function warningLines({ concerns, tests, unreported, gates, uncovered }: Review, style: Style): string[] {
  const paths = listed(unreported.map(({ path }) => path));
  const labels = (wanted: boolean): string =>
    oneLine(listed(gates?.filter(({ excused }) => excused === wanted).map(({ label }) => label) ?? []));
  const lines: [applies: unknown, lead: string, text: string][] = [
    [concerns.length, "accepts", `${counted(concerns.length, "concern")}, listed at the top`],
    [tests?.counts.broken, "accepts", `${counted(tests?.counts.broken ?? 0, "failing test")}, listed at the top`],
    [uncovered, "warning", oneLine(uncovered ?? "")],
    [paths && !gates, "warning", editedAfterReport(unreported)],
    [paths && gates, "takes", `edits that no gate has passed: ${paths}`],
    [labels(true), "excuses", labels(true)],
    [labels(false), "keeps", labels(false)],
  ];
  return lines.flatMap(([applies, lead, text]) => (applies ? `${style.yellow(lead)} ${text}` : []));
}

function evidenceLines({ id, title, report, approved_by, gates }: TaskEvidence, style: Style): string[] {
  const field = (name: string, values: string[] = []): string[] =>
    values.length > 0 ? [`  ${style.dim(name)} ${oneLine(listed(values), 1000)}`] : [];
  // A list, such as the items of a plan, is read a line at a time.
  const outputs = Object.entries(report?.outputs ?? {}).flatMap(([key, value]) =>
    value.includes("\n")
      ? [`  ${style.dim("outputs")} ${oneLine(key)}=`, indented(shortened(value, 8000), "  │ ")]
      : field("outputs", [`${key}=${value}`]),
  );
  return [
    `${style.bold(id)}  ${oneLine(title)}`,
    // Behind a bar, so that an agent's words cannot pass for a gate's.
    ...(report?.result ? [indented(shortened(report.result, 8000), "  │ ")] : []),
    ...outputs,
    ...field("artifacts", report?.artifacts),
    // The concerns of a gate that passed, and their output, stand at the top.
    ...gates.flatMap((gate) =>
      gateLines(gate.passed ? { ...gate, concerns: undefined, output: undefined } : gate, style),
    ),
    ...field("approved by", approved_by ? [approved_by] : []),
  ];
}
