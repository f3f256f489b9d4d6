// A verify report for a pull request. Every word from a run, a commit or a path goes through `text`.

import { code, text } from "../../github/markdown.ts";
import { writtenId } from "../../run/rules/fan-out.ts";
import { counted, listed, printable, shortened } from "../../run/text.ts";
import {
  byRemedy,
  capped,
  findingsIn,
  flagsOf,
  headline,
  outcomeOf,
  paramsOf,
  rulingOf,
} from "../../verify/report/outline.ts";
import type { GateReport, Problem, RunReport, TaskReport, VerifyReport } from "../../verify/report/report.ts";
import { paragraphs } from "../paragraphs.ts";

const MOST = { problems: 50, paths: 200, tasks: 50, runs: 20 };

export function markdownReport(report: VerifyReport): string {
  const { ok, base, head, exempt, warnings } = report;
  const rest = exempt > 0 ? ` Changed paths under no rule: ${exempt}.` : "";
  const pass = flagsOf(report).length > 0 ? "⚠️" : "✅";
  const blocks = [
    [`## ${ok ? pass : "❌"} tgp: ${text(headline(report))}`],
    findingsIn(report).map((finding) => `- **${finding.word}** ${text(finding.text)}`),
    [`${code(head.slice(0, 12))} against ${base ? code(base.slice(0, 12)) : "an empty base"}.${rest}`],
    report.problems.length > 0 ? ["### What is not covered"] : [],
    ...byRemedy(report.problems).flatMap(([hint, problems]) => [
      capped(problems, MOST.problems, problemItem, "- "),
      [`**To fix it:** ${text(hint)}`],
    ]),
    warnings.length > 0 ? ["### Warnings", "", ...warnings.map((warning) => `- ${text(warning)}`)] : [],
    reviewLines(report),
    rerunLines(report),
    ...capped(report.runs, MOST.runs, runSection, "Runs: ").map((section) => [section]),
    pathTable(report),
  ];
  return paragraphs(blocks);
}

function problemItem({ code: kind, message, output }: Problem): string {
  return `- **${kind}** ${text(message)}${quoted(output)}`;
}

/** Output below an item of a list. It is one line, so that nothing in it is read as Markdown or as a command of a CI log. */
export function quoted(output: string | undefined): string {
  const escaped = printable(output ?? "").replace(
    /[^\p{L}\p{N} .,]/gu,
    (character) => `&#${character.codePointAt(0)};`,
  );
  return output ? `\n  <pre>${escaped}</pre>` : "";
}

function reviewLines({ review }: VerifyReport): string[] {
  if (!review) return [];
  const approved = `Approved by ${text(listed(review.approvers))}. The job then ran signoff's gates:`;
  return ["### Review", "", approved, "", ...review.gates.map((gate) => `- ${gateText(gate)}`)];
}

function rerunLines({ rerun }: VerifyReport): string[] {
  if (!rerun) return [];
  const lines = capped(
    rerun,
    MOST.tasks,
    ({ label, passed }) => `- ${markOf(passed)} ${text(label)}`,
    "- ",
    ({ passed }) => Number(!passed),
  );
  return [
    "### Run again on the checkout",
    "",
    ...(lines.length > 0 ? lines : ["The runs have no command that must pass on the final files."]),
  ];
}

function runSection(run: RunReport): string {
  const standing = run.used ? "" : ` It is ${run.state.replace("_", " ")}, and is not counted here.`;
  const params = paramsOf(run).map((param) => code(shortened(param, 200)));
  // Skips and overrides are what a reviewer must not miss, so they are the last to be cut, and a list's items the first.
  const odd = (task: TaskReport): number => (task.status === "completed" ? Number(task.id === writtenId(task.id)) : 2);
  return [
    `### ${text(shortened(run.title, 200))}`,
    "",
    `Run ${code(run.run_id)} of workflow ${code(run.workflow)}${params.length > 0 ? `, with ${params.join(", ")}` : ""}.${standing}`,
    "",
    "| Task | Outcome | Evidence |",
    "|---|---|---|",
    ...capped(run.tasks, MOST.tasks, taskRow, "| ", odd),
    ...(run.approvals.length > 0 ? ["", ...run.approvals.map((approval) => `- ${text(rulingOf(approval))}`)] : []),
  ].join("\n");
}

function taskRow(task: TaskReport): string {
  const outcome = text(shortened(outcomeOf(task), 600));
  const evidence = [
    ...task.gates.map(gateText),
    ...(task.approvals ?? []).map(text),
    ...(task.gates_left_out ?? []).map((label) => `left out by the config: ${text(label)}`),
    ...(task.result ? [`<i>Reported: ${text(task.result)}</i>`] : []),
  ];
  const name = task.title === task.id ? code(task.id) : `${code(task.id)} ${text(task.title)}`;
  return `| ${name} | ${task.skipped ? `⚠️ <b>${outcome}</b>` : outcome} | ${evidence.join("<br>")} |`;
}

function gateText({ label, passed, evidence }: GateReport): string {
  return `${markOf(passed)} ${text(label)}${evidence.length > 0 ? ` <sub>${evidence.map(text).join("; ")}</sub>` : ""}`;
}

function markOf(passed: boolean | null): string {
  if (passed === null) return "not run:";
  return passed ? "✓" : "✗";
}

function pathTable({ paths }: VerifyReport): string[] {
  if (paths.length === 0) return [];
  const words = {
    exact: "as it is",
    rebased: "before a clean merge",
    review: "by the review",
    uncovered: "**by no run**",
  };
  const rows = capped(
    paths.toSorted((a, b) => Number(b.how === "uncovered") - Number(a.how === "uncovered")),
    MOST.paths,
    ({ path, run_id, how }) => `| ${code(path)} | ${run_id ? code(run_id) : ""} | ${words[how]} |`,
    "| ",
  );
  const title = `<details><summary>${counted(paths.length, "path")}</summary>`;
  return [title, "", "| Path | Run | Checked |", "|---|---|---|", ...rows, "", "</details>"];
}
