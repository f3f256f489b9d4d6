// Runs as verify reads them: replayed from their commits every time, and never from the cache.

import { runsCommand } from "../../gates/registry.ts";
import { readObjects } from "../../git/objects.ts";
import type { Repository } from "../../git/repository.ts";
import { orError, TgpError } from "../../run/errors.ts";
import type { Actor, GateResult, Mark, RunEvent, Signature } from "../../run/events.ts";
import { keyAt } from "../../run/rules/staleness.ts";
import { marksRuledOn, statement } from "../../run/rules/statement.ts";
import { gateAt, gatesOf } from "../../run/rules/task-gates.ts";
import { covers, findTask, passed, type RunState } from "../../run/state.ts";
import type { Gate } from "../../run/workflow.ts";
import { type RunCommit, readHistories, replayHistory } from "../../store/history.ts";
import { WORKFLOW_PATH } from "../../store/refs.ts";
import { decodeText } from "../../system/files.ts";
import { sha256 } from "../../system/hashes.ts";

/** A person's approval or override. */
export interface RecordedRuling {
  task: string;
  kind: "approved" | "override";
  by: Actor;
  note: string;
  signature: Signature | undefined;
  statement: () => string;
  /** The run's marks as far as the person saw them. */
  marks: Mark[];
  gates: Gate[];
  /** For an override, the gates that it excuses. */
  excused: Gate[];
}

export interface RunRecord {
  state: RunState;
  /** The text of the ref's workflow.yaml. */
  definition: string;
  rulings: RecordedRuling[];
  /** By gate key, how each command came out when it last ran, and on which files. */
  commands: Map<string, { result: GateResult; tree: string | null }>;
  /** For each path that differed from the base at the start, the run that `start` found to have made it. */
  inherited: Map<string, string | null>;
  /** The record as it stood each time that the run came to cover a change, the latest first. An abort withdraws them. */
  covering: RunRecord[];
}

/** Run id to the tips of its copies, the most trusted place first. */
export type Copies = Map<string, string[]>;

// Bounds the memory of a wide search.
const BATCH = 500;

export function readRecords(repo: Repository, copies: Copies): Map<string, RunRecord | TgpError> {
  const read = new Map<string, RunRecord | TgpError>();
  const all = [...copies];
  for (let start = 0; start < all.length; start += BATCH) {
    const batch = all.slice(start, start + BATCH);
    const histories = readHistories(repo, [...new Set(batch.flatMap(([, tips]) => tips))]);
    const chosen = batch.map(([id, tips]) => ({ id, tip: furthest(tips, histories) }));
    const definitions = readObjects(
      repo,
      chosen.map(({ tip }) => `${tip}:${WORKFLOW_PATH}`),
    );
    chosen.forEach(({ id, tip }, index) => {
      const history = histories.get(tip) ?? [];
      const definition = decodeText(definitions[index] ?? Buffer.alloc(0));
      read.set(id, history instanceof TgpError ? history : orError(() => replayed(id, history, definition)));
    });
  }
  return read;
}

/** The first copy, unless another goes on from it. */
function furthest(tips: string[], histories: Map<string, RunCommit[] | TgpError>): string {
  return tips.reduce((best, tip) => {
    const history = histories.get(tip);
    return Array.isArray(history) && history.some(({ id }) => id === best) ? tip : best;
  });
}

function replayed(id: string, history: RunCommit[], definition: string): RunRecord {
  const rulings: RecordedRuling[] = [];
  const inherited: RunRecord["inherited"] = new Map();
  const covering: RunRecord[] = [];
  let commands: RunRecord["commands"] = new Map();
  const note = (state: RunState | undefined): void => {
    if (!state || !covers(state) || covering[0]?.state.marks === state.marks) return;
    covering.unshift({
      state,
      definition,
      rulings: [...rulings],
      commands: new Map(commands),
      inherited,
      covering: [],
    });
  };
  const state = replayHistory(id, history, undefined, (before, event) => {
    note(before);
    if (event.type === "recheck_cancelled") {
      rulings.length = covering[0]?.rulings.length ?? 0;
      commands = new Map(covering[0]?.commands);
    }
    if (before) for (const [key, result, tree] of commandsIn(before, event)) commands.set(key, { result, tree });
    if (event.type === "run_started") for (const { path, run_id } of event.inherited) inherited.set(path, run_id);
    const ruling = before && rulingIn(before, event);
    if (ruling) rulings.push(ruling);
  });
  note(state);
  return { state, definition, rulings, commands, inherited, covering: state.status === "aborted" ? [] : covering };
}

function commandsIn(before: RunState, event: RunEvent): [string, GateResult, string | null][] {
  if (event.type !== "gate_passed" && event.type !== "gate_failed") return [];
  const task = findTask(before, event.task);
  const refs = event.gates ?? (task ? gatesOf(before, task).map(({ ref }) => ref) : []);
  return event.results.flatMap((result, index) => {
    const ref = refs[index];
    return ref && runsCommand(result) && passed(result) !== null ? [[keyAt(before, ref), result, event.tree]] : [];
  });
}

function rulingIn(before: RunState, event: RunEvent): RecordedRuling | undefined {
  const isApproval = event.type === "approved" || event.type === "approval_given";
  if (!isApproval && (event.type !== "task_skipped" || event.how !== "override")) return undefined;
  const task = before.tasks.find(({ id }) => id === event.task);
  if (!task) return undefined;
  const [kind, note, mark] = isApproval
    ? (["approved", event.note] as const)
    : (["override", event.reason, event.mark] as const);
  const excused = isApproval ? undefined : event.gates;
  return {
    task: task.id,
    kind,
    by: event.by,
    note,
    signature: event.signature,
    statement: () => statement(before, task, kind, sha256, mark, excused),
    marks: marksRuledOn(before, task, kind, mark),
    gates: gatesOf(before, task).map(({ gate }) => gate),
    excused:
      kind === "override"
        ? (excused ?? gatesOf(before, task).map(({ ref }) => ref)).map((ref) => gateAt(before, ref))
        : [],
  };
}
