// Envelopes as a person reads them.

import type { Refusal } from "../run/errors.ts";
import { concernText, placeOf, statementsText } from "../run/findings.ts";
import { RECHECK } from "../run/state.ts";
import { counted, indented, moreGates, oneLine, printable } from "../run/text.ts";
import type { Envelope, GateResultView, HistoryEntry, ReportView, TaskView } from "../run/views/envelope.ts";
import type { Progress } from "../run/views/summary.ts";
import { paragraphs } from "./paragraphs.ts";
import type { Style } from "./reply.ts";

const MOST_UNTESTED = 20;

export function prettyEnvelope(envelope: Envelope, style: Style): string {
  const { run_id, title, state, progress, error, report, recheck, history, more_history } = envelope;
  const reports = [report, recheck].filter((view) => view !== undefined);
  const past = history?.filter(({ status }) => status === "completed" || status === "skipped") ?? [];
  // A recheck is not counted among the tasks, so the bar is full while it is open.
  const awaitsRecheck = envelope.tasks.some(({ task_id }) => task_id === RECHECK);
  const blocks = [
    [
      `${style.bold(oneLine(title))}  ${style.dim(run_id)}`,
      // The state "rejected" is said of the call, and here it would read as said of the work.
      `${error ? "" : `${paintState(state, style)}  `}${progressBar(progress, style)}${awaitsRecheck ? style.dim(", and a recheck is open") : ""}`,
    ],
    error ? refusalLines(error, envelope.tasks, style) : [],
    error ? [] : findingLines(envelope, style),
    [
      ...past.map((entry) => historyLine(entry, style)),
      ...(more_history ? [style.dim(`and ${counted(more_history, "earlier item")}: tgp log ${run_id}`)] : []),
    ],
    ...reports.map((view) => reportLines(view, style)),
    ...(error
      ? []
      : envelope.tasks.map((task) => taskLines(task, task.task_id === report?.task_id && report.gate_failed, style))),
    warningLines(envelope.warnings, style),
    error ? [] : nextSteps(envelope, style),
  ];
  return paragraphs(blocks);
}

/** What a person reads first. */
export function findingLines(
  {
    concerns = [],
    proved = [],
    untested = [],
    statements,
  }: Pick<Envelope, "concerns" | "proved" | "untested" | "statements">,
  style: Style,
): string[] {
  const noticed = statementsText(statements);
  return [
    ...concerns.map((concern) => {
      const accepted = concern.accepted_by ? style.dim(` (accepted by ${oneLine(concern.accepted_by)})`) : "";
      return `${style.yellow("concern")} ${oneLine(concernText(concern))}${accepted}`;
    }),
    ...untested
      .slice(0, MOST_UNTESTED)
      .map((one) => `${style.yellow("untested")} ${oneLine(`${placeOf(one)}: ${one.note}`)}`),
    ...(untested.length > MOST_UNTESTED
      ? [`and ${counted(untested.length - MOST_UNTESTED, "more untested line")}`]
      : []),
    ...(noticed ? [`${style.dim("overall")} ${noticed}`] : []),
    ...proved.map((name) => `${style.green("proved by")} ${oneLine(name)}`),
  ];
}

export function prettyRefusal({ code, message, hint }: Refusal, style: Style): string {
  return `${style.red("error")} ${printable(message)} ${style.dim(`(${code})`)}\n${indented(hint, "  ")}`;
}

export function warningLines(warnings: string[] | undefined, style: Style): string[] {
  return (warnings ?? []).map((warning) => `${style.yellow("warning")} ${printable(warning)}`);
}

export function paintState(state: string, style: Style, width = 0): string {
  const words = state.replaceAll("_", " ").padEnd(width);
  if (state === "done" || state === "completed") return style.green(words);
  if (["blocked", "aborted", "failed", "gate_failed", "rejected"].includes(state)) return style.red(words);
  return state === "awaiting_approval" || state === "paused" ? style.yellow(words) : style.cyan(words);
}

function progressBar({ completed, total, percent, stage, stages_total }: Progress, style: Style): string {
  const filled = Math.round(percent / 5);
  return `${style.green("━".repeat(filled))}${style.dim(`${"─".repeat(20 - filled)}  ${completed}/${total} tasks, stage ${stage} of ${stages_total}`)}`;
}

function historyLine({ task_id, title, skipped }: HistoryEntry, style: Style): string {
  if (!skipped) return `${style.green("✓")} ${task_id}  ${style.dim(oneLine(title))}`;
  const how = skipped.how === "override" ? "overridden" : "skipped";
  return `${style.yellow("↷")} ${task_id}  ${style.dim(`${how}: ${oneLine(skipped.reason, 100)}`)}`;
}

function reportLines({ task_id, gate_failed, gate_results, more_gates, dry_run }: ReportView, style: Style): string[] {
  const verdict = gate_failed ? style.red("failed its gates") : style.green("passed its gates");
  return [
    `${style.bold(task_id)} ${verdict}${dry_run ? style.dim(" (not recorded)") : ""}`,
    ...gate_results.flatMap((result) => gateLines(result, style)),
    ...moreGates(more_gates).map((line) => `  ${style.dim(line)}`),
  ];
}

export function gateLines(
  { label, passed, checks, more_checks, detail, hint, output }: GateResultView,
  style: Style,
): string[] {
  const quoted = output ? indented(output, "      │ ").split("\n").map(style.dim) : [];
  if (passed !== false) {
    return [
      `  ${passed ? style.green("✓") : style.dim("·")} ${oneLine(label)}  ${style.dim(oneLine(detail, 100))}`,
      ...quoted,
    ];
  }
  return [
    `  ${style.red("✗")} ${oneLine(label)}`,
    ...checks.filter(({ ok }) => !ok).map(({ item, note }) => `      ${oneLine(item)}: ${oneLine(note)}`),
    ...(more_checks ? [style.dim(`      and ${more_checks} more checks`)] : []),
    ...quoted,
    ...(hint ? [`      ${style.yellow("hint")} ${oneLine(hint)}`] : []),
  ];
}

function fieldLines(name: string, text: string | undefined, style: Style): string[] {
  return text ? [`  ${style.dim(name.padEnd(11))} ${indented(text, " ".repeat(14)).trimStart()}`] : [];
}

/** A refusal shows no task, so it repeats the field that its hint points to. */
function refusalLines(error: Refusal, tasks: TaskView[], style: Style): string[] {
  const meant = error.hint.includes("report_with") ? tasks : [];
  return [prettyRefusal(error, style), ...meant.flatMap((task) => fieldLines("report_with", task.report_with, style))];
}

function taskLines(task: TaskView, justFailed: boolean, style: Style): string[] {
  const field = (name: string, text: string | undefined): string[] => fieldLines(name, text, style);
  const attempts = task.attempts > 0 ? `, ${task.attempts} of ${task.max_attempts} attempts used` : "";
  const holder = task.worker ? `, held by ${oneLine(task.worker)}` : "";
  const heading = `${style.cyan("▸")} ${style.bold(task.task_id)}  ${oneLine(task.title)}  ${paintState(task.status, style)}${style.dim(attempts + holder)}`;
  const isWorkable = task.status === "pending" || task.status === "in_progress";
  const brief = [
    ...(task.description ? [indented(task.description, "  ")] : []),
    ...field("done when", task.done_when),
    ...field("gates", [...task.gates.map((label) => oneLine(label)), ...moreGates(task.more_gates)].join("\n")),
  ];
  return [
    heading,
    ...(isWorkable && !justFailed ? brief : []),
    ...field("feedback", task.feedback),
    ...field("asks", task.awaiting?.join("\n")),
    ...field("error", task.error),
    ...(justFailed ? [] : (task.last_gate ?? []).flatMap((result) => gateLines(result, style))),
    ...field("report_with", task.report_with),
  ];
}

/** A person may do what an agent may not, so they are told their own next step. */
function nextSteps(envelope: Envelope, style: Style): string[] {
  const { run_id, state, tasks, instruction, checking } = envelope;
  const step = (command: string): string => `${style.dim("→")} ${command}`;
  const steps = personsSteps(envelope);
  if (steps.length > 0) return [style.bold("For a person to decide:"), ...steps.map(step)];
  if (checking) {
    return [`Still running: ${oneLine(checking.gate)} (${checking.elapsed_s} s)`, step(`tgp next ${run_id}`)];
  }
  if (envelope.branch && state === "work") return [step(`tgp run ${run_id}`)];
  const toCommit = envelope.branch
    ? []
    : ["Commit what it changed, if you have not. tgp verify then says whether CI will accept it."];
  if (state === "done") return [...toCommit, step(`tgp log ${run_id}`)];
  if (tasks.some((task) => task.report_with)) return [];
  // After a failure the instruction repeats the gates, which are on the screen already.
  return envelope.report?.gate_failed ? [step(`tgp next ${run_id}`)] : [printable(instruction)];
}

export function personsSteps({ run_id, state, tasks, branch }: Envelope): string[] {
  const steps = tasks.flatMap(({ task_id, status }) => {
    const target = `${run_id} ${task_id}`;
    if (status === "awaiting_approval") return [`tgp approve ${target}`, `tgp reject ${target} --note "<why>"`];
    return status === "failed"
      ? [`tgp retry ${target}${branch ? ' --note "<answer>"' : ""}`, `tgp skip ${target} --override --reason "<why>"`]
      : [];
  });
  if (state === "paused") steps.push(`tgp resume ${run_id}`);
  return steps;
}
