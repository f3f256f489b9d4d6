import { counted, indented, oneLine } from "../../run/text.ts";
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
import type { GateReport, Problem, RunReport, VerifyReport } from "../../verify/report/report.ts";
import { paragraphs } from "../paragraphs.ts";
import type { Style } from "../reply.ts";

const MOST = 20;

export function prettyReport(report: VerifyReport, style: Style): string {
  const { ok, base, head, exempt } = report;
  const range = `${base?.slice(0, 12) ?? "the start"}..${head.slice(0, 12)}`;
  const rest = exempt > 0 && report.paths.length > 0 ? `, ${counted(exempt, "more path")} under no rule` : "";
  const pass = flagsOf(report).length > 0 ? style.yellow("!") : style.green("✓");
  const paints: Record<string, Style["dim"]> = { "proved by": style.green, overall: style.dim };
  const blocks = [
    [`${ok ? pass : style.red("✗")} ${style.bold(oneLine(headline(report)))}  ${style.dim(`${range}${rest}`)}`],
    findingsIn(report).map(({ word, text }) => `${(paints[word] ?? style.yellow)(word)} ${oneLine(text)}`),
    ...report.runs.map((run) => runLines(run, report, style)),
    ranHere(report.review?.gates, "after the review", style),
    ranHere(report.rerun, "run again", style),
    report.warnings.map((warning) => `${style.yellow("warning")} ${oneLine(warning)}`),
    ...byRemedy(report.problems).map(([hint, problems]) => [
      ...capped(problems, MOST, (problem) => problemText(problem, style), ""),
      `  ${style.cyan("→")} ${oneLine(hint)}`,
    ]),
  ];
  return paragraphs(blocks);
}

function ranHere(gates: Pick<GateReport, "label" | "passed">[] | undefined, why: string, style: Style): string[] {
  const ran = (gates ?? []).filter(({ passed }) => passed !== null);
  return ran.map(({ label, passed }) => `${passed ? style.green("✓") : style.red("✗")} ${why}: ${oneLine(label)}`);
}

function runLines(run: RunReport, { paths }: VerifyReport, style: Style): string[] {
  const standing = run.used ? "" : `, ${run.state.replace("_", " ")}, so not counted`;
  const covered = paths.filter(({ run_id }) => run_id === run.run_id);
  const params = paramsOf(run);
  const task = (it: RunReport["tasks"][number]): string => {
    const mark =
      it.status === "completed" ? style.green("✓") : style.yellow(it.skipped?.how === "override" ? "!" : "-");
    const leftOut = it.gates_left_out ? ` (left out by the config: ${it.gates_left_out.join(", ")})` : "";
    return `  ${mark} ${oneLine(`${it.id}: ${[outcomeOf(it), ...(it.approvals ?? [])].join("; ")}${leftOut}`, 300)}`;
  };
  const file = ({ path, how }: VerifyReport["paths"][number]): string =>
    `  ${style.dim("checked")} ${oneLine(path)}${how === "rebased" ? style.dim(", and merged cleanly with other edits since") : ""}`;
  const plain = run.tasks.length > MOST ? run.tasks.filter(({ status }) => status === "completed") : [];
  return [
    `${style.bold(oneLine(run.title, 100))}  ${style.dim(`${run.run_id} (${oneLine(run.workflow)}${standing})`)}`,
    ...(params.length > 0 ? [`  params: ${oneLine(params.join(", "), 500)}`] : []),
    ...(plain.length > 0 ? [`  ${style.green("✓")} ${counted(plain.length, "task")} completed`] : []),
    ...run.tasks.filter(({ status }) => plain.length === 0 || status !== "completed").map(task),
    ...run.approvals.map((approval) => `  ${oneLine(`person: ${rulingOf(approval)}`, 300)}`),
    ...capped(covered, MOST, file, "  "),
  ];
}

function problemText({ code, message, output }: Problem, style: Style): string {
  return `${style.red(code)} ${oneLine(message)}${output ? `\n${style.dim(indented(output, "  │ "))}` : ""}`;
}
