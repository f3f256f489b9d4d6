// Runs one gate of an evaluation, and gives its result in the form that a run stores.

import { mkdirSync } from "node:fs";
import { dirname } from "node:path";
import { failed } from "../gates/evidence.ts";
import type { ChangeEvidence, Evidence } from "../gates/gate.ts";
import { runsCommand } from "../gates/registry.ts";
import { bareConcern } from "../run/concerns.ts";
import type { GateRef, GateResult } from "../run/events.ts";
import { LIMITS } from "../run/limits.ts";
import { isLastToTest, lacksChange } from "../run/rules/change-review.ts";
import { countKey } from "../run/rules/staleness.ts";
import { gateAt, ownerOf } from "../run/rules/task-gates.ts";
import { failedFirst, type RunState, type TaskState } from "../run/state.ts";
import { shortened } from "../run/text.ts";
import type { Gate } from "../run/workflow.ts";
import { excerptFile, logFile } from "../store/local.ts";
import { randomId } from "../system/fast/ids.ts";
import { writeDisposable } from "../system/files.ts";
import { fillText } from "../workflow/placeholders.ts";
import type { Capture } from "../worktree/capture.ts";
import { changeEvidence } from "./change-evidence.ts";
import type { EvaluationRequest } from "./evaluate.ts";
import { type Place, valuesOf } from "./placeholder-values.ts";
import { masked, restored, scrubber } from "./redact.ts";
import { runStoredGate } from "./run-gate.ts";
import { withWholeBranch } from "./whole-branch.ts";

const NOTHING_CHANGED =
  "this run has changed nothing. Files that git ignores do not count, and a new file that was there before the run must be claimed";

export async function resultOf(
  request: EvaluationRequest,
  ref: GateRef,
  captured: Capture | undefined,
): Promise<GateResult> {
  const { place, state, task, signal } = request;
  const gate = gateAt(state, ref);
  const owner = ownerOf(state, ref);
  const needsChange = gate.type === "tests" && gate.config.expect !== "fail" && isLastToTest(state, owner);
  if (needsChange && captured && lacksChange(state, [...state.marks, captured.mark]))
    return stored(request, gate, { checks: [failed("change", NOTHING_CHANGED)] });
  // In a recheck a gate still speaks of its own task's report, unless a new verdict is what is asked for.
  const isOwn = owner.status === "completed" && gate.type !== "verdict_consistent";
  const report = isOwn && owner.report ? restored(place, owner.report) : request.report;
  const log = logName(task, gate);
  const file = logFile(place.repo, state.id, log);
  if (runsCommand(gate)) {
    mkdirSync(dirname(file), { recursive: true });
    request.onCommand?.(task.id, fillText(gate.label, valuesOf(place, state, state, gate)), log);
  }
  const given = { report, logFile: file, earlierCount: state.test_counts[countKey(gate)], signal };
  const check = (asked: Gate, change: ChangeEvidence | undefined): Promise<Evidence> =>
    runStoredGate(place, state, { gate: asked, owner: owner.id }, { ...given, change, concernsOnly: asked !== gate });
  const change = captured && changeEvidence({ ...request, report }, captured.mark, gate, owner);
  let evidence = await check(gate, change);
  if (change && gate.type === "tests")
    evidence = await withWholeBranch(state, { gate, mark: captured.mark, change }, evidence, check);
  if (evidence.output) writeDisposable(excerptFile(place.repo, state.id, log), masked(place, evidence.output));
  return stored(request, gate, evidence, runsCommand(gate) || evidence.output ? log : undefined);
}

function logName(task: TaskState, gate: Gate): string {
  const parts = [task.id.replace(/[^\w.-]/g, "_"), task.attempts + 1, gate.type.replace(/\W/g, "_"), randomId(6)];
  return `${parts.join("-")}.log`;
}

/** A result as it goes into the ref: bounded, and with nothing private. */
export function stored(
  { place, state }: { place: Place; state: RunState },
  gate: Gate,
  { checks, count, tests, concerns }: Evidence,
  log?: string,
): GateResult {
  const scrub = scrubber(place, state, { fromCommand: runsCommand(gate) });
  const clean = (text: string): string => shortened(scrub(text), 1000);
  const names = (list: string[]): string[] => list.slice(0, LIMITS.storedTests).map(clean);
  const more = Math.max(0, checks.length - LIMITS.storedChecks);
  const kept = more > 0 ? failedFirst(checks).slice(0, LIMITS.storedChecks) : checks;
  return {
    type: gate.type,
    label: clean(
      fillText(gate.label, { text: () => undefined, commands: state.config.commands, testFiles: ["test files"] }),
    ),
    checks: kept.map(({ item, ok, note }) => ({ item: clean(item), ok, note: clean(note) })),
    more: more || undefined,
    hint: checks.some((check) => !check.ok) ? gate.hint : undefined,
    log,
    item: gate.item,
    count,
    tests: tests && {
      ...tests,
      proved: names(tests.proved),
      broken: names(tests.broken),
      already_failing: names(tests.already_failing),
      flaky: names(tests.flaky),
      untested: tests.untested?.slice(0, LIMITS.storedLines).map((line) => ({ ...line, note: clean(line.note) })),
      unjudged: tests.unjudged?.slice(0, LIMITS.storedLines).map((file) => ({ ...file, note: clean(file.note) })),
    },
    concerns: concerns?.length
      ? concerns.map((concern) => bareConcern({ ...concern, item: clean(concern.item), note: clean(concern.note) }))
      : undefined,
  };
}
