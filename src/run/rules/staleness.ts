// What stands between a run and its end: passes that went stale, and changes that need a person.

import { editsSince, fromWorkdir, type Matcher, namesNow, runChange } from "../change.ts";
import { unacceptedConcerns } from "../concerns.ts";
import type { ApprovalReason, GateRef, GateResult, Mark } from "../events.ts";
import { findingsOf } from "../findings.ts";
import {
  closesStage,
  lastMark,
  markAt,
  passed,
  RECHECK,
  type RunState,
  type TaskState,
  unlockedTasks,
} from "../state.ts";
import { counted, listed } from "../text.ts";
import type { Gate } from "../workflow.ts";
import { hasQuorum } from "./approvers.ts";
import { reasonsToLook } from "./change-review.ts";
import { isOnChange, whenHolds } from "./conditions.ts";
import { closesPart } from "./merge-points.ts";
import { ARTIFACT_GATES, definitionOf, gateAt, gatesOf, namesItsTask, neededGatesOf, ownerOf } from "./task-gates.ts";

/** An approval or a verdict is about the run's own change, where other gates are about the tree. */
export function isApprovalOrVerdict(gate: Gate): boolean {
  return gate.type === "manual" || gate.type === "verdict_consistent";
}

export function readsOwnReport(gate: Gate): boolean {
  return gate.type === "result_matches" || ARTIFACT_GATES.includes(gate.type);
}

/** Equal for gates that would give the same answer on the same tree, so that one pass serves them all. */
export function gateKey(state: RunState, gate: Gate, owner: TaskState): string {
  const config = JSON.stringify(Object.entries(gate.config).sort(([a], [b]) => (a < b ? -1 : 1)));
  // Format 1 did not look into the project's commands, and its runs must replay as they were decided.
  const commands = state.format > 1 ? (gate.commands ?? []).map((name) => state.config.commands[name]) : [];
  const item = gate.item !== undefined && /\{\{\s*item\s*\}\}/.test(config) ? ` ${owner.id}` : "";
  const personal = isApprovalOrVerdict(gate) || readsOwnReport(gate) || [config, ...commands].some(namesItsTask);
  // A proof of one task's edits proves nothing of the next one's.
  const isPerTask = personal || (state.format > 2 && gate.type === "tests" && gate.config.since === "stage");
  return `${gate.type} ${config} ${isPerTask ? owner.id : ""} ${gate.reads_diff ? owner.stage : ""}${item}`;
}

export function keyAt(state: RunState, ref: GateRef): string {
  return gateKey(state, gateAt(state, ref), ownerOf(state, ref));
}

/**
 * The gates that a recheck must run, identical ones once.
 * `mark` is a capture that no gate has seen; without one, the last mark stands for it.
 */
export function staleGates(state: RunState, mark: Mark | undefined, match: Matcher): GateRef[] {
  if (state.scope === null) return [];
  const marks = mark ? [...state.marks, mark] : state.marks;
  const proofs = new Map(Object.entries(state.rechecked));
  const due: { ref: GateRef; gate: Gate; key: string }[] = [];
  const partial = state.marks.at(-1)?.partial === true;
  const unjudged = mark ? mark.diff.length > 0 : partial;
  // Where a skip closed the last stage, no report answered for the edits that its lanes did not claim.
  const answersForRest = (gate: Gate, task: TaskState): boolean =>
    partial && unjudged && gate.type === "diff_within" && task.stage === state.workflow.stages.length;

  // What was vouched for at a merge point is not checked again on the trunk, unless the run has edited since.
  const mergedStage = state.merged && editsSince(marks, state.merged.mark).length === 0 ? state.merged.stage : 0;

  for (const task of unlockedTasks(state)) {
    if (task.id === RECHECK || task.stage <= mergedStage) continue;
    const { when } = definitionOf(state, task);
    const woken = task.skipped?.how === "when" && isOnChange(when) && whenHolds(state, when, match, marks);
    const overridden = task.skipped?.how === "override";
    if (task.status !== "completed" && !woken && !overridden) continue;
    for (const [index, { ref, gate }] of gatesOf(state, task).entries()) {
      if (gate.when && !whenHolds(state, gate.when, match, marks)) continue;
      const wasUnneeded = task.evaluated?.results[index]?.unneeded === true;
      if (overridden && !task.skipped?.gates && overrideStands(gate, task.mark)) continue;
      const key = gateKey(state, gate, task);
      // A gate that does not hold saw only its stage's last round, which proves less than a held one must.
      const proves = task.status === "completed" && !wasUnneeded && (gate.hold || !gate.reads_diff);
      if (proves && task.mark !== undefined) proofs.set(key, Math.max(task.mark, proofs.get(key) ?? 0));
      if (gate.hold || woken || wasUnneeded || answersForRest(gate, task) || (overridden && hasQuorum(gate)))
        due.push({ ref, gate, key });
    }
  }

  const stale = new Map<string, GateRef>();
  for (const { ref, gate, key } of due) {
    const proof = proofs.get(key);
    const excused = state.excused[key];
    // An override no longer counts once the gate has passed on later files.
    const isExcused = excused !== undefined && excused >= (proof ?? 0) && overrideStands(gate, excused);
    if (stale.has(key) || isExcused) continue;
    if (proof === undefined || (gate.hold && isStale(gate, proof))) stale.set(key, ref);
  }
  return [...stale.values()];

  /**
   * An override of an approval or a verdict lasts until the next edit.
   * One of any other gate lasts until the run finishes, and then until the next edit.
   */
  function overrideStands(gate: Gate, given = 0): boolean {
    const ended = state.finished_mark !== undefined && state.finished_mark >= given ? state.finished_mark : undefined;
    const mark = isApprovalOrVerdict(gate) ? given : ended;
    return mark === undefined || editsSince(marks, mark).length === 0;
  }

  function isStale(gate: Gate, proof: number): boolean {
    const [then, now] = [markAt(marks, proof), markAt(marks, marks.length - 1)];
    const edited = (): boolean => {
      const matches = typeof gate.hold === "boolean" ? () => true : match(gate.hold);
      return editsSince(marks, proof).some(({ path }) => matches(fromWorkdir(state.scope, path)));
    };
    if (isApprovalOrVerdict(gate)) return edited();
    if (then.moved || now.moved || (then.partial && gate.reads_diff)) return true;
    if (gate.hold === true) return then.tree !== now.tree || unjudged;
    return edited() || (then.tree !== now.tree && (then.base !== now.base || then.partial === true));
  }
}

/** The protected paths whose present content no person has approved. */
export function unapprovedPaths(state: RunState, marks: readonly Mark[], match: Matcher): string[] {
  const asked = state.tasks.filter((task) => task.status === "awaiting_approval").map((task) => task.mark ?? 0);
  const since = Math.max(state.approved_mark, ...asked);
  const named = marks
    .slice(Math.max(since, lastCleared(state)) + 1)
    .flatMap(({ diff, carried }) => (carried.length > 0 ? [...diff, ...carried] : diff));
  if (named.length === 0) return [];
  const isProtected = match(state.config.protect);
  // Nearly always none is, and then the edits need not be worked out.
  if (!named.some(({ path }) => isProtected(path))) return [];
  const paths = editsSince(marks, since)
    .map((edit) => edit.path)
    .filter((path) => isProtected(path));
  if (paths.length === 0) return [];
  const changed = new Set(runChange(marks).map(({ path }) => path));
  return paths.filter((path) => changed.has(path));
}

/** A task with no lane beside it is completed only when no protected path waits for approval. This is its mark. */
function lastCleared({ settled, workflow }: RunState): number {
  const task = settled.at(-1);
  const wasAlone = task?.status === "completed" && workflow.stages[task.stage - 1]?.tasks.length === 1;
  return (wasAlone && task.mark) || 0;
}

/** Whether this result lets the task go on, though it may then need a person. */
export function letsTaskPass(result: GateResult, taskId: string): boolean {
  if (result.type === "manual" || result.unneeded) return true;
  return passed(result) === true || (taskId === RECHECK && result.type === "unchanged_since");
}

/** Why a task whose report has just passed must wait for a person. */
export function approvalReasons(state: RunState, task: TaskState, match: Matcher): ApprovalReason[] {
  const reasons: ApprovalReason[] = neededGatesOf(state, task)
    .filter(({ gate }) => gate.type === "manual")
    .map(({ gate }) => ({ kind: "manual", text: String(gate.config.prompt ?? gate.label) }));
  const add = (kind: ApprovalReason["kind"], lead: string, paths: string[]): void => {
    if (paths.length > 0) reasons.push({ kind, text: `${lead}: ${listed(paths)}` });
  };

  add("protected", "Protected paths changed", unapprovedPaths(state, state.marks, match));
  // Concerns join any approval, and ask for one of their own only where the run would otherwise end.
  const isLast = closesPart(state) && closesStage(state, task.id);
  const concerns = reasons.length > 0 || isLast ? unacceptedConcerns(state) : [];
  if (concerns.length > 0)
    reasons.unshift({ kind: "concern", text: `The tests raise ${counted(concerns.length, "concern")}` });
  // The same goes for what the change holds, once the tests have had their say on its final files.
  const isAsked = reasons.some(({ kind }) => kind === "manual");
  if (isLast && !isAsked && (task.id === RECHECK || !findingsOf(state).outdated))
    reasons.push(...reasonsToLook(state, state.marks, match));
  if (isLast) add("changed", "A repair edited tests", testsEditedByRepair(state, match));
  if (task.id !== RECHECK) return reasons;

  const accepted = runChange(state.marks.slice(0, state.accepted_mark + 1)).map(({ path }) => path);
  const known = namesNow(state.marks, state.accepted_mark, accepted);
  const changed = runChange(state.marks).map(({ path }) => path);
  const unjudged = changed.filter((path) => !known.has(path));
  add("unjudged", "No task of the run judged", unjudged);

  const checks = (task.evaluated?.results ?? []).flatMap((result) => result.checks);
  const failed = checks.filter((check) => !check.ok).map((check) => check.item);
  add("changed", "Changed after the task that settled them", failed);
  return reasons;
}

/** The cross-check guards the trunk's tests. A test that the branch itself brought could be weakened unseen. */
function testsEditedByRepair({ repairs, marks, approved_mark, config }: RunState, match: Matcher): string[] {
  const edits = repairs ? editsSince(marks, Math.max(repairs.mark, approved_mark)) : [];
  return edits.filter(({ path, from }) => from && match(config.test_files)(path)).map(({ path }) => path);
}

/** What keeps the run from ending on these files, or undefined if nothing does. It may be only that a person is needed. */
export function unmetAtEnd(state: RunState, fresh: Mark | undefined, match: Matcher): GateRef[] | undefined {
  const gates = staleGates(state, fresh, match);
  const marks = fresh ? [...state.marks, fresh] : state.marks;
  const needsPerson =
    unapprovedPaths(state, marks, match).length > 0 ||
    unacceptedConcerns(state, marks).length > 0 ||
    reasonsToLook(state, marks, match).length > 0;
  return gates.length > 0 || needsPerson ? gates : undefined;
}

/** The same from the record alone. A capture that found no edit may have cleared a partial mark, and leaves no event. */
export function unmetOnRecord(state: RunState, match: Matcher): GateRef[] | undefined {
  return unmetAtEnd(state, { ...lastMark(state), diff: [], carried: [], partial: undefined }, match);
}

/** Two `junit` gates count the same tests if they run the same command for the same report. */
export function countKey({ config }: Gate): string {
  return JSON.stringify([config.path, config.run, config.cwd]);
}
