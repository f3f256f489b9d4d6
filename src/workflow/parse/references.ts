// Whatever a workflow names must exist by the time it is needed.

import { GATES, needsAgent } from "../../gates/registry.ts";
import { paramIn } from "../../run/rules/fan-out.ts";
import type { ForEach, Param, Task, When } from "../../run/workflow.ts";
import { placeholdersIn } from "../fill/placeholders.ts";
import { quoted } from "../nearest.ts";
import type { PlacedGate } from "./gate.ts";
import type { Source } from "./source.ts";
import { isRecord, type Path } from "./yaml.ts";

export interface PlacedTask {
  task: Task;
  path: Path;
  stage: number;
  gates: PlacedGate[];
}

interface Outline {
  title: string | undefined;
  params: Record<string, Param>;
  stages: { title: string | undefined; path: Path; tasks: PlacedTask[] }[];
}

interface Scope {
  source: Source;
  params: Map<string, Param>;
  tasks: Map<string, PlacedTask>;
  /** Only tasks of the stages before this one have been done. */
  stage: number;
  /** The last merge point before it, or 0. */
  merged: number;
  hasItem?: boolean;
}

const BUILT_IN = ["workdir", "run_id", "tgp_home", "tmp", "test_files"];

export function checkReferences(source: Source, { title, params, stages }: Outline): void {
  const placed = stages.flatMap((stage) => stage.tasks);
  const tasks = tasksById(source, placed);
  const start: Scope = { source, params: new Map(Object.entries(params)), tasks, stage: 0, merged: 0 };
  checkText(start, title, ["title"]);
  checkDefaults(start);
  let merged = 0;
  for (const [index, stage] of stages.entries()) {
    const scope = { ...start, stage: index + 1, merged };
    checkText(scope, stage.title, [...stage.path, "title"]);
    for (const placed of stage.tasks) {
      const { for_each, merge } = placed.task;
      checkTask({ ...scope, hasItem: for_each !== undefined }, placed);
      if (merge) merged = scope.stage;
      if (for_each && stage.tasks.length > 1) {
        source.report([...placed.path, "for_each"], 'A task with "for_each" needs a stage of its own.', "key");
      }
    }
  }
}

function tasksById(source: Source, tasks: PlacedTask[]): Map<string, PlacedTask> {
  // Ids become file names, which some systems compare without case.
  const seen = new Map<string, string>();
  for (const { task, path } of tasks) {
    const other = seen.get(task.id.toLowerCase());
    if (other !== undefined) {
      const clash = other === task.id ? "is a duplicate" : `is a duplicate of ${quoted(other)}, apart from letter case`;
      source.report([...path, "id"], `The task id ${quoted(task.id)} ${clash}. Give each task its own.`);
    }
    seen.set(task.id.toLowerCase(), task.id);
  }
  return new Map(tasks.toReversed().map((placed) => [placed.task.id, placed]));
}

function checkDefaults(scope: Scope): void {
  const waiting = new Map<string, Set<string>>();
  const users = new Map<string, string[]>([...scope.params.keys()].map((name) => [name, []]));
  for (const [name, param] of scope.params) {
    checkText(scope, param.default, ["params", name, "default"]);
    const used = placeholdersIn(param.default ?? "").map((placeholder) => placeholder.replace(/^params\./, ""));
    const needs = new Set(used.filter((other) => scope.params.has(other)));
    waiting.set(name, needs);
    for (const other of needs) users.get(other)?.push(name);
  }
  // Resolve the defaults in dependency order. Any that is left over is part of a cycle, or depends on one.
  const ready = [...waiting].filter(([, needs]) => needs.size === 0).map(([name]) => name);
  for (const name of ready) {
    waiting.delete(name);
    for (const user of users.get(name) ?? []) {
      waiting.get(user)?.delete(name);
      if (waiting.get(user)?.size === 0) ready.push(user);
    }
  }
  for (const name of waiting.keys()) {
    scope.source.report(["params", name, "default"], `The default of ${quoted(name)} leads round in a cycle.`);
  }
}

function checkTask(scope: Scope, { task, path, gates }: PlacedTask): void {
  const { source } = scope;
  for (const key of ["title", "description", "done_when"] as const) checkText(scope, task[key], [...path, key]);
  for (const gate of gates) checkGate(scope, gate);

  if (task.rework) {
    const target = knownTask(scope, task.rework.task, [...path, "rework"]);
    if (target && target.stage > scope.stage) {
      source.report([...path, "rework"], `"rework" must name a task of this stage or an earlier one.`);
    } else if (target && target.stage <= scope.merged) {
      source.report([...path, "rework"], `"rework" cannot go back past a merge point: that work may have merged.`);
    }
  }
  if (task.when) checkWhen(scope, task.when, [...path, "when"]);
  if (task.for_each) checkForEach(scope, task.for_each, [...path, "for_each"]);
  if (task.for_each && task.rework) {
    source.report(
      [...path, "rework"],
      'A task with "for_each" takes no "rework": a rejection reopens that item.',
      "key",
    );
  }
  if (task.auto && needsAgent(task)) {
    source.report([...path, "auto"], 'A task with "auto" can have no outputs, and no gate that reads a report.', "key");
  }
}

function checkWhen(scope: Scope, when: When, path: Path): void {
  if ("task" in when) checkEarlier(scope, when.task, undefined, [...path, "task"]);
  if ("output" in when) checkOutput(scope, when.output, [...path, "output"]);
  if (!("param" in when)) return;
  const choices = knownParam(scope, when.param, [...path, "param"])?.choices;
  if (choices && when.equals !== "" && !choices.includes(when.equals)) {
    scope.source.unknown([...path, "equals"], "choice", when.equals, () => choices);
  }
}

function checkForEach(scope: Scope, source: ForEach, path: Path): void {
  if ("output" in source) checkOutput(scope, source.output, path);
  else if ("param" in source) knownParam(scope, source.param, path);
  else for (const name of source.files.flatMap((entry) => paramIn(entry) ?? [])) knownParam(scope, name, path);
}

function checkOutput(scope: Scope, name: string, path: Path): void {
  const [, id, key] = /^([^.]+)\.([^.]+)$/.exec(name) ?? [];
  if (id && key) checkEarlier(scope, id, key, path);
  else scope.source.report(path, '"output" must be <task id>.<output key>.');
}

function knownParam({ source, params }: Scope, name: string, path: Path): Param | undefined {
  if (!params.has(name)) source.unknown(path, "param", name, () => [...params.keys()]);
  return params.get(name);
}

/** A gate of the config's sets is used from any workflow, so it can name none of their params or tasks. */
export function checkSharedGate(source: Source, gate: PlacedGate): void {
  checkGate({ source, params: new Map(), tasks: new Map(), stage: 0, merged: 0 }, gate);
}

function checkGate(scope: Scope, { gate, label, path, keysPath }: PlacedGate): void {
  checkText(scope, label, [...path, "label"]);
  checkText(scope, gate.hint, [...path, "hint"]);
  if (gate.when) checkWhen(scope, gate.when, [...path, "when"]);
  if (gate.type === "unchanged_since" && typeof gate.config.task === "string") {
    checkEarlier(scope, gate.config.task, undefined, [...keysPath, "task"]);
  }
  const fillings = GATES.get(gate.type)?.fillings;
  for (const [key, value] of Object.entries(gate.config)) {
    const isGlobList = fillings?.[key] === "glob";
    for (const [text, at] of textsIn(value, [...keysPath, key])) {
      const names = checkText(scope, text, at);
      if (!names.includes("test_files") || key === "prompt") continue;
      if (isGlobList && /^!?\{\{\s*test_files\s*\}\}$/.test(text)) continue;
      scope.source.report(at, "In a gate, {{test_files}} must be a whole entry of a list of globs.");
    }
  }
}

function textsIn(value: unknown, path: Path): [string, Path][] {
  if (typeof value === "string") return [[value, path]];
  if (Array.isArray(value)) return value.flatMap((entry, index) => textsIn(entry, [...path, index]));
  if (!isRecord(value)) return [];
  return Object.entries(value).flatMap(([key, entry]) => [key, entry].flatMap((part) => textsIn(part, [...path, key])));
}

/** Gives the placeholders of the text. */
function checkText(scope: Scope, text: string | undefined, path: Path): string[] {
  const names = text ? placeholdersIn(text) : [];
  for (const name of names) {
    if (BUILT_IN.includes(name) || scope.params.has(name.replace(/^params\./, ""))) continue;
    if ((name === "item" && scope.hasItem) || /^commands\.[^.]+$/.test(name)) continue;
    const [, id, key] = /^tasks\.([^.]+)\.(?:result|outputs\.([^.]+))$/.exec(name) ?? [];
    if (id) checkEarlier(scope, id, key, path);
    else scope.source.unknown(path, "placeholder", name, () => placeholdersLike(scope, name));
  }
  return names;
}

function placeholdersLike(scope: Scope, name: string): string[] {
  const [, second = "<name>"] = name.split(".");
  const params = [...scope.params.keys()];
  const task = scope.tasks.get(second)?.task;
  const ofTask = task
    ? [`tasks.${task.id}.result`, ...task.outputs.map((key) => `tasks.${task.id}.outputs.${key}`)]
    : ["tasks.<id>.result", "tasks.<id>.outputs.<key>"];
  if (name.startsWith("params.")) return params.map((param) => `params.${param}`);
  return [...params, ...BUILT_IN, `commands.${second}`, ...ofTask];
}

function checkEarlier(scope: Scope, id: string, output: string | undefined, path: Path): void {
  const target = knownTask(scope, id, path);
  if (!target) return;
  if (target.stage >= scope.stage) {
    scope.source.report(path, `Task ${quoted(id)} is not in an earlier stage, so it has not been done at this point.`);
  } else if (target.task.for_each) {
    scope.source.report(path, `Task ${quoted(id)} has "for_each", so it has no one report to refer to.`);
  } else if (output !== undefined && !target.task.outputs.includes(output)) {
    scope.source.unknown(path, "output", output, () => target.task.outputs);
  }
}

function knownTask(scope: Scope, id: string, path: Path): PlacedTask | undefined {
  const target = scope.tasks.get(id);
  if (!target) scope.source.unknown(path, "task", id, () => [...scope.tasks.keys()].reverse());
  return target;
}
