// A run in words, for commit messages, `tgp log` and the canvas. An event names only tasks that were open.

import type { EventOf, GateResult, Report, RunEvent } from "../events.ts";
import { allGates, definitionOf, gateAt } from "../rules/task-gates.ts";
import { failedFirst, findTask, isByNobodyKnown, passed, type RunState } from "../state.ts";
import { counted, indented, listed, oneLine, shortened, shortName } from "../text.ts";
import type { Viewer } from "./agent-view.ts";

export interface EventText {
  /** One line, without the task's id. */
  headline: string;
  /** Lines of evidence. A caller's text is always indented, so that it cannot pass for a trailer. */
  details: string[];
}

export interface TimelineEntry extends EventText {
  seq: number;
  type: RunEvent["type"];
  at: string;
  by: string;
  task_id?: string;
  /** Set where the event settles something, so that a screen can colour it. */
  outcome?: "passed" | "failed" | "overridden";
  commit: string;
}

type Fill = Viewer["fill"];

const MOST_CHECKS = 20;

/** `state` is the run at any moment from just after this event to the end of its commit. */
export function describeEvent(event: RunEvent, state: RunState, fill: Fill = String): EventText {
  // The commit's author has the address.
  const by = shortName(event.by.name);
  const signed = "signature" in event && event.signature ? " (signed)" : "";
  switch (event.type) {
    case "run_started":
      return said(`start ${event.workflow.id}: ${oneLine(event.title)}`, opening(event));
    case "stage_opened":
      return said(`stage ${event.stage} of ${state.workflow.stages.length} opened`);
    case "items_listed":
      return said(`${counted(event.items.length, "item")} listed`, field("items", event.items));
    case "item_opened":
      return said(`item ${event.number} opened`);
    case "merge_point":
      return said(
        `ready to merge: ${counted(event.change.length, "path")} changed`,
        field("paths", pathsIn(event.change)),
      );
    case "recheck_opened":
      return said(`recheck opened: ${counted(event.gates.length, "gate")} to prove again`);
    case "recheck_cancelled":
      return said(`recheck cancelled by ${by}`);
    case "worktree_claimed":
      return said("taken over by another worktree");
    case "released":
      return said(`released from its worktree by ${by}`);
    case "task_leased":
      return said(isByNobodyKnown(event) ? "claimed" : `claimed by ${oneLine(event.worker)}`);
    case "lease_renewed":
      return said(`lease renewed until ${event.until}`);
    case "lease_expired":
      return said("lease ran out");
    case "report_invalid":
      return said("malformed report", quoted(event.error));
    case "task_reported":
      return said(isByNobodyKnown(event) ? "reported" : `reported by ${by}`, reported(event.report));
    case "gate_passed":
    case "gate_failed":
      return said(verdict(event, state), gateLines(event, fill));
    case "awaiting_approval":
      return said(
        "waits for a person",
        event.reasons.flatMap(({ text }) => quoted(fill(text, { item: findTask(state, event.task)?.item?.value }))),
      );
    case "approval_given":
      return said(`approved by ${by}${signed}, and waits for more`, quoted(event.note));
    case "approved":
    case "rejected":
      return said(`${event.type} by ${by}${signed}`, quoted(event.note));
    case "task_completed":
      return said("completed");
    case "task_failed":
      return said("failed", quoted(event.error));
    case "task_skipped": {
      const how = {
        agent: `skipped by ${by}`,
        when: "skipped by its condition",
        override: `OVERRIDDEN by ${by}${signed}`,
      };
      const excused = (event.gates ?? []).map((ref) => fill(gateAt(state, ref).label, gateAt(state, ref)));
      return said(how[event.how], [...quoted(event.reason), ...field("excuses", excused)]);
    }
    case "retry":
      return said(`reset for another try by ${by}`);
    case "rework":
      return said(`sent the work back to ${event.target}`, quoted(event.feedback));
    case "handed_back":
      return said(event.causes ? "handed back for repair" : `handed back by ${by}`, quoted(event.feedback));
    case "pull_request_opened":
      return said(`pull request ${event.number} opened`, field("at", [event.url]));
    case "paused":
    case "resumed":
      return said(`${event.type} by ${by}`);
    case "aborted":
      return said(`${event.dropped ? "dropped" : "aborted"} by ${by}`, quoted(event.reason));
    case "run_completed":
      return event.tree === null
        ? said("run complete")
        : said(`run complete: ${counted(event.change.length, "path")} changed`, field("paths", pathsIn(event.change)));
  }
}

/** `fill` expands the placeholders in the workflow's own words. */
export function timelineEntry(event: RunEvent, state: RunState, commit: string, fill: Fill): TimelineEntry {
  const { seq, type, at, by } = event;
  return {
    seq,
    type,
    at,
    by: by.name,
    task_id: "task" in event ? event.task : undefined,
    ...describeEvent(event, state, fill),
    outcome: outcomeOf(event),
    commit,
  };
}

const PASSES: RunEvent["type"][] = ["gate_passed", "approved", "task_completed", "run_completed"];
const FAILURES: RunEvent["type"][] = ["gate_failed", "task_failed", "rejected", "report_invalid", "aborted"];

function outcomeOf(event: RunEvent): TimelineEntry["outcome"] {
  if (event.type === "task_skipped" && event.how === "override") return "overridden";
  // A recheck may go on to a person with a gate that failed.
  const hasFailedGate = event.type === "gate_passed" && automaticResults(event).some((one) => passed(one) === false);
  if (hasFailedGate || FAILURES.includes(event.type)) return "failed";
  return PASSES.includes(event.type) ? "passed" : undefined;
}

function automaticResults({ results }: EventOf<"gate_passed" | "gate_failed">): GateResult[] {
  return results.filter(({ type, unneeded }) => type !== "manual" && !unneeded);
}

function said(headline: string, details: string[] = []): EventText {
  return { headline, details };
}

function quoted(text: string): string[] {
  return text.trim() === "" ? [] : indented(shortened(text, 4000), "    ").split("\n");
}

function field(name: string, values: readonly string[]): string[] {
  return values.length === 0 ? [] : [`  ${name}: ${oneLine(listed(values, MOST_CHECKS), 2000)}`];
}

function pairs(record: Record<string, string>): string[] {
  return Object.entries(record).flatMap(([key, value]) => (value === "" ? [] : `${key}=${shortened(value, 200)}`));
}

function pathsIn(entries: readonly { path: string }[]): string[] {
  return entries.map(({ path }) => path);
}

function opening(event: EventOf<"run_started">): string[] {
  const gates = allGates(event.workflow);
  const used = new Set(gates.flatMap((gate) => gate.commands ?? []));
  const leftOut = [...used].filter((name) => event.config.commands[name] === null);
  const uncovered = pathsIn(event.inherited.filter(({ run_id }) => run_id === null));
  return [
    `  run: ${event.run_id}`,
    ...field("params", pairs(event.params)),
    ...field("base", event.mark.base ? [event.mark.base.slice(0, 12)] : []),
    ...field("changed before the run, and covered by none", uncovered),
    ...field("gates left out, as the config sets their command to null", leftOut),
  ];
}

function reported(report: Report): string[] {
  return [
    ...quoted(report.result),
    ...field("outputs", pairs(report.outputs)),
    ...field("changed", report.changed_files),
    ...field("artifacts", report.artifacts),
    ...field("verdict", report.approved === undefined ? [] : [report.approved ? "approves" : "disapproves"]),
    ...(report.blocking ?? []).map((text) => `  blocking: ${oneLine(text, 500)}`),
    ...(report.findings ?? []).map(
      ({ requirement, met }) => `  ${met ? "met" : "not met"}: ${oneLine(requirement, 500)}`,
    ),
  ];
}

function verdict(event: EventOf<"gate_passed" | "gate_failed">, state: RunState): string {
  const automatic = automaticResults(event);
  const failed = automatic.filter((result) => passed(result) === false).length;
  if (automatic.length === 0) return "reported";
  if (failed === 0) return `passed ${counted(automatic.length, "gate")}`;
  const task = event.type === "gate_failed" ? findTask(state, event.task) : undefined;
  const attempt = task ? `, attempt ${task.attempts}/${definitionOf(state, task).max_attempts}` : "";
  return `failed ${failed} of ${counted(automatic.length, "gate")}${attempt}`;
}

function gateLines(event: EventOf<"gate_passed" | "gate_failed">, fill: Fill): string[] {
  const automatic = event.results.filter(({ type }) => type !== "manual");
  const gates = automatic.flatMap((result) => evidence({ ...result, label: fill(result.label, result) }));
  return event.tree ? [...gates, `  on tree ${event.tree.slice(0, 12)}`] : gates;
}

function evidence(result: GateResult): string[] {
  const outcome = passed(result);
  const label = oneLine(result.label, 200);
  const checks = failedFirst(result.checks).slice(0, MOST_CHECKS);
  const rest = result.checks.length - checks.length + (result.more ?? 0);
  return [
    outcome === null
      ? `  - ${label} (${result.unneeded ? "not needed" : "not run"})`
      : `  ${outcome ? "✓" : "✗"} ${label}${result.reused ? " (as before, on the same files)" : ""}`,
    ...(result.concerns ?? []).map(({ item, note }) => `      CONCERN ${oneLine(item, 200)}: ${oneLine(note, 300)}`),
    ...checks.map(({ item, ok, note }) => `      ${ok ? "ok  " : "FAIL"} ${oneLine(item, 200)}: ${oneLine(note, 300)}`),
    ...(rest > 0 ? [`      and ${counted(rest, "more check")}`] : []),
  ];
}
