// Runs one gate of an evaluation, and gives its result in the form that a run stores.

import { mkdirSync } from "node:fs";
import { dirname } from "node:path";
import { type ChangeEvidence, type Evidence, failed } from "../gates/gate.ts";
import { runsCommand } from "../gates/registry.ts";
import { fromWorkdir, latestEntries, sameEntry } from "../run/change.ts";
import { bareConcern, brokenConcern, isAmong } from "../run/concerns.ts";
import type { Concern, GateRef, GateResult, Mark } from "../run/events.ts";
import { eachTestList } from "../run/findings.ts";
import { LIMITS } from "../run/limits.ts";
import { isLastToTest, lacksChange } from "../run/rules/change-review.ts";
import { countKey } from "../run/rules/staleness.ts";
import { gateAt, ownerOf } from "../run/rules/task-gates.ts";
import { failedFirst, markAt, type RunState, type TaskState } from "../run/state.ts";
import { shortened } from "../run/text.ts";
import type { Gate } from "../run/workflow.ts";
import { excerptFile, logFile } from "../store/local.ts";
import { randomId } from "../system/fast/ids.ts";
import { writeDisposable } from "../system/files.ts";
import { fillText } from "../workflow/fill/placeholders.ts";
import type { Capture } from "../worktree/capture.ts";
import { changeEvidence } from "./change-evidence.ts";
import type { EvaluationRequest } from "./evaluate.ts";
import { type Place, valuesOf } from "./placeholder-values.ts";
import { masked, restored, scrubber } from "./redact.ts";
import { runStoredGate } from "./run-gate.ts";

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
  if (gate.type === "command") evidence = withCommandShown(evidence, gate, state);
  if (evidence.output) writeDisposable(excerptFile(place.repo, state.id, log), masked(place, evidence.output));
  return stored(request, gate, evidence, runsCommand(gate) || evidence.output ? log : undefined);
}

/** A label such as "lint passes" does not say what to run in order to see the failure again. */
function withCommandShown(evidence: Evidence, { label, commands = [] }: Gate, { config }: RunState): Evidence {
  if (evidence.checks.every(({ ok }) => ok)) return evidence;
  const hidden = commands.filter((name) => !label.includes(`commands.${name}`));
  const lines = hidden.flatMap((name) => (config.commands[name] ? `$ ${config.commands[name]}` : []));
  return { ...evidence, output: [...lines, evidence.output].filter(Boolean).join("\n") || undefined };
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
      ...eachTestList((list) => tests[list].slice(0, LIMITS.storedTests).map(clean)),
      untested: tests.untested?.slice(0, LIMITS.storedLines).map((line) => ({ ...line, note: clean(line.note) })),
      unjudged: tests.unjudged?.slice(0, LIMITS.storedLines).map((file) => ({ ...file, note: clean(file.note) })),
    },
    concerns: concerns?.length
      ? concerns.map((concern) => bareConcern({ ...concern, item: clean(concern.item), note: clean(concern.note) }))
      : undefined,
  };
}

/**
 * A run answers for its whole branch. Otherwise one run could weaken a test, and the next break the code under it.
 * Adds to the evidence of a `tests` gate what the same cross-check raises when it starts from the base, and no person
 * has accepted. The run's own cross-check stays, since only that sees what it did to the branch's newer tests.
 */
async function withWholeBranch(
  state: RunState,
  { gate, mark, change }: { gate: Gate; mark: Mark; change: ChangeEvidence },
  own: Evidence,
  check: (gate: Gate, change: ChangeEvidence) => Promise<Evidence>,
): Promise<Evidence> {
  // An earlier format did not store what had been accepted before the run.
  const buildsOnBranch = state.format > 2 && markAt(state.marks, 0).carried.length > 0;
  if (!buildsOnBranch || !own.tests || gate.config.expect === "fail") return own;

  const run = [...latestEntries([...state.marks, mark]).values()]
    .filter(({ to, base }) => !sameEntry(to, base))
    .map(({ path, to, base }) => ({ path: fromWorkdir(state.scope, path), from: base, to, base }));
  // The earlier work has merged since.
  if (change.run.length === run.length && change.run.every(({ from, base }) => sameEntry(from, base))) return own;
  const { proof, since, ...config } = gate.config;
  const { repo, scope, tree, head, base, changedBy } = change;
  const whole = { repo, scope, tree, head, base, changedBy, openingHead: base, pooled: [], own: run, stage: run, run };
  const { concerns = [], tests, checks, output } = await check({ ...gate, config }, whole);
  // A cross-check that could not be made has judged nothing.
  if (!tests) return { ...own, checks: [...own.checks, ...checks], output: output ?? own.output };

  const broken = tests.broken.filter((name) => !own.tests?.broken.includes(name)).map(brokenConcern);
  const known = (own.concerns ?? []).map(({ kind, item }) => ({ kind, item }));
  const isNew = (concern: Concern): boolean => !isAmong([...known, ...state.accepted_before], concern);
  const raised = [...concerns, ...broken].filter(isNew);
  if (raised.length === 0) return own;
  const outputs = [own.output, output].filter(Boolean);
  return { ...own, concerns: [...(own.concerns ?? []), ...raised], output: outputs.join("\n\n") || undefined };
}
