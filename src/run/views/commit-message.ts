// The message of a commit on a run's ref.

import type { RunEvent } from "../events.ts";
import type { RunState } from "../state.ts";
import { oneLine } from "../text.ts";
import { describeEvent } from "./timeline.ts";

/** The event that gives a commit its subject is the first of these that it holds. */
const WEIGHT: RunEvent["type"][] = [
  "run_started",
  "approved",
  "approval_given",
  "rejected",
  "gate_failed",
  "gate_passed",
  "report_invalid",
  "task_failed",
  "task_skipped",
  "handed_back",
  "recheck_opened",
  "worktree_claimed",
  "task_leased",
];

/** The message of the commit that holds one decision. `state` is the run after these events. */
export function commitMessage(events: readonly RunEvent[], state: RunState): string {
  const lead = WEIGHT.map((type) => events.find((event) => event.type === type)).find(Boolean) ?? events[0];
  const sequel = events.map((event) => (event === lead ? "" : consequence(event))).filter(Boolean);
  const subject = lead ? [titled(lead, describeEvent(lead, state).headline), ...new Set(sequel)].join("; ") : "";
  const body = events.flatMap((event) => {
    const { headline, details } = describeEvent(event, state);
    return event === lead && events.length === 1 ? details : [titled(event, headline), ...details];
  });
  return `${oneLine(subject, 100)}\n\n${body.join("\n")}`.trimEnd().concat("\n");
}

function titled(event: RunEvent, headline: string): string {
  return "task" in event ? `${event.task}: ${headline}` : headline;
}

function consequence(event: RunEvent): string {
  if (event.type === "awaiting_approval") return "waits for a person";
  if (event.type === "task_failed") return "task failed";
  if (event.type === "rework") return `back to ${event.target}`;
  if (event.type === "merge_point") return "ready to merge";
  if (event.type === "recheck_opened") return "recheck needed";
  return event.type === "run_completed" ? "run complete" : "";
}
