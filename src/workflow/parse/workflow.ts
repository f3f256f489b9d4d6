// From a workflow's text, in any accepted form, to the one form that a run stores.

import { basename } from "node:path";
import * as z from "zod/mini";
import { assertWithin } from "../../run/limits.ts";
import { needsCommit } from "../../run/rules/task-gates.ts";
import { RECHECK } from "../../run/state.ts";
import type { Param, Task, Workflow } from "../../run/workflow.ts";
import { placeholdersIn } from "../fill/placeholders.ts";
import { quoted } from "../nearest.ts";
import { paramFault } from "../params.ts";
import { type PlacedGate, readForEach, readGate, readWhen } from "./gate.ts";
import { checkReferences, type PlacedTask } from "./references.ts";
import { Source } from "./source.ts";
import { nameSchema, writtenParam, writtenStage, writtenTask, writtenWorkflow } from "./written.ts";
import { isRecord, type Path } from "./yaml.ts";

const DEFAULTS = { stop_on_fail: true, max_attempts: 3, lease_s: 600, max_report_errors: 5, max_reworks: 2 };

interface WrittenStage {
  title: string | undefined;
  path: Path;
  tasks: { value: unknown; path: Path }[];
}

interface Position {
  stage: number;
  lane: number;
  inLastStage: boolean;
  max_attempts: number;
}

export function parseWorkflow(text: string, file: string): Workflow {
  const source = new Source(text, file);
  const workflow = readWorkflow(source);
  if (!workflow) throw source.refusal("TEMPLATE_INVALID", "Correct the workflow file. `tgp validate` checks it.");
  return workflow;
}

export function checkWorkflow(text: string, file: string): { workflow: Workflow | undefined; errors: string[] } {
  const source = new Source(text, file);
  return { workflow: readWorkflow(source), errors: source.errors() };
}

function readWorkflow(source: Source): Workflow | undefined {
  if (source.value === undefined) return undefined;
  const written = source.read(writtenWorkflow, withoutExtensions(source.value ?? {}), []);
  if (!written) return undefined;
  if (written.stages && written.tasks) source.report(["tasks"], 'Give "stages" or "tasks", not both.', "key");

  const writtenStages =
    written.stages?.map((value, index) => readStage(source, value, ["stages", index])) ??
    (written.tasks ?? []).map((value, index) => oneTask(value, ["tasks", index]));
  if (writtenStages.length === 0 && source.problemCount === 0) {
    source.report([written.tasks ? "tasks" : "stages"], 'A workflow needs "stages" or "tasks", with a task in it.');
  }
  const total = writtenStages.reduce((sum, { tasks }) => sum + tasks.length, 0);
  assertWithin("tasks", total, `The tasks in ${source.file}`, "Split the work into several workflows.");

  const { max_attempts, stop_on_fail, lease_s, max_report_errors, judge_change } = { ...DEFAULTS, ...written.settings };
  const params = readParams(source, written.params ?? {});
  const stages = writtenStages.map(({ title, path, tasks }, index) => {
    const stage = { stage: index + 1, inLastStage: index === writtenStages.length - 1, max_attempts };
    const placed = tasks.flatMap((task, lane) => readTask(source, task, { ...stage, lane: lane + 1 }) ?? []);
    return { title, path, tasks: placed };
  });
  checkReferences(source, { title: written.title, params, stages });
  if (source.problemCount > 0) return undefined;

  const id = written.id ?? idOfFile(source.file);
  return {
    id,
    title: written.title || id,
    description: written.description ?? "",
    params,
    settings: { stop_on_fail, lease_s, max_report_errors, ...(judge_change !== undefined && { judge_change }) },
    stages: stages.map(({ title, tasks }, index) => ({
      title: title || (tasks.length === 1 && tasks[0]?.task.title) || `Stage ${index + 1}`,
      tasks: tasks.map(({ task }) => task),
    })),
  };
}

/** Top-level keys that start with `x-` are a place for anchors. */
function withoutExtensions(value: unknown): unknown {
  return isRecord(value) ? Object.fromEntries(Object.entries(value).filter(([key]) => !key.startsWith("x-"))) : value;
}

function idOfFile(file: string): string {
  const stem = basename(file).replace(/\.ya?ml$/i, "");
  const safe = stem.normalize("NFD").replace(/[\u0300-\u036f]/g, "");
  return /\w.{0,99}/.exec(safe.replace(/[^\w.-]+|\.{2,}/g, "-"))?.[0] ?? "workflow";
}

function readStage(source: Source, value: unknown, path: Path): WrittenStage {
  const lanes = (tasks: unknown[], at: Path) => tasks.map((task, lane) => ({ value: task, path: [...at, lane] }));
  if (Array.isArray(value)) {
    if (value.length === 0) source.report(path, "A stage needs a task.");
    return { title: undefined, path, tasks: lanes(value, path) };
  }
  if (!isRecord(value) || !("tasks" in value)) return oneTask(value, path);
  const stage = source.read(writtenStage, value, path);
  return { title: stage?.title, path, tasks: lanes(stage?.tasks ?? [], [...path, "tasks"]) };
}

function oneTask(value: unknown, path: Path): WrittenStage {
  return { title: undefined, path, tasks: [{ value, path }] };
}

function readTask(source: Source, { value, path }: WrittenStage["tasks"][0], at: Position): PlacedTask | undefined {
  const problemsBefore = source.problemCount;
  const written = source.read(writtenTask, value, path, path.length === 2 && path[0] === "stages" ? ["tasks"] : []);
  if (!written) return undefined;
  const id = written.id ?? `s${at.stage}_${at.lane}`;

  const writtenGates = (written.gates ?? []).map((gate, index) => ({ gate, path: [...path, "gates", index] }));
  if (written.gate != null) {
    if (written.gates) source.report([...path, "gate"], 'Give "gate" or "gates", not both.', "key");
    writtenGates.push({ gate: written.gate, path: [...path, "gate"] });
  }
  if (writtenGates.length === 0 && source.problemCount === problemsBefore) {
    source.report(path, `Task ${quoted(id)} has no gate, so nothing would check it. Give it "gates".`);
  }
  if (id.toLowerCase() === RECHECK) source.report([...path, "id"], `The id "${RECHECK}" is reserved. Choose another.`);
  if (written.max_reworks !== undefined && written.rework === undefined) {
    source.report([...path, "max_reworks"], '"max_reworks" needs "rework".', "key");
  }
  const outputs = [...new Set(written.outputs)];
  assertWithin("outputs", outputs.length, `The outputs of a task in ${source.file}`, "Declare fewer.");

  const gates: PlacedGate[] = writtenGates.flatMap(
    ({ gate, path }) => readGate(source, gate, path, at.inLastStage || written.merge === true) ?? [],
  );
  const commits = gates.some(({ gate }) => needsCommit(gate));
  const when = written.when && readWhen(source, written.when, [...path, "when"]);
  const for_each = written.for_each && readForEach(source, written.for_each, [...path, "for_each"]);
  const max = written.max_reworks ?? DEFAULTS.max_reworks;
  const task: Task = {
    id,
    title: written.title || id,
    description: written.description ?? "",
    done_when: written.done_when ?? "",
    skippable: written.skippable ?? false,
    max_attempts: written.max_attempts ?? at.max_attempts,
    outputs,
    gates: gates.map(({ gate }) => gate),
    ...(when && { when }),
    ...(for_each && { for_each }),
    ...(written.auto && { auto: true }),
    ...(written.merge && { merge: true }),
    ...(written.agent !== undefined && { agent: written.agent }),
    ...(written.rework !== undefined && { rework: { task: written.rework, max } }),
    allow: (["commit", "push"] as const).filter(
      (action) => written.allow?.includes(action) || (commits && action === "commit"),
    ),
  };
  return { task, path, stage: at.stage, gates };
}

// `workdir` is built in too, and a param of that name moves it.
const RESERVED = ["run_id", "tgp_home", "tmp", "test_files", "params", "tasks", "commands"];

function readParams(source: Source, written: Record<string, unknown>): Record<string, Param> {
  const params = Object.entries(written).map(([name, value]): [string, Param] => {
    const path = ["params", name];
    source.read(nameSchema, name, path);
    if (RESERVED.includes(name)) source.report(path, `${quoted(name)} is built in. Name the param otherwise.`, "key");
    return [name, readParam(source, value, path)];
  });
  return Object.fromEntries(params);
}

function readParam(source: Source, value: unknown, path: Path): Param {
  if (value === null) return { required: false };
  if (!isRecord(value)) return { required: false, default: source.read(z.string(), value, path) ?? "" };

  const param = { required: false, ...source.read(writtenParam, value, path) };
  try {
    new RegExp(param.pattern ?? "");
  } catch (error) {
    source.report([...path, "pattern"], `${error instanceof Error ? error.message : error}.`);
    return param;
  }
  const fault = param.default && placeholdersIn(param.default).length === 0 && paramFault(param, param.default);
  if (fault) source.report([...path, "default"], `The default ${fault}`);
  return param;
}
