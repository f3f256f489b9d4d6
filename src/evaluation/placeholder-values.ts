// What a run's placeholders stand for on this machine.

import { join, resolve } from "node:path";
import type { Repository } from "../git/repository.ts";
import { findTask, type RunState } from "../run/state.ts";
import type { OfItem } from "../run/workflow.ts";
import { type Env, tempFolder, tgpHome } from "../system/environment.ts";
import { fillText, type Values } from "../workflow/fill/placeholders.ts";
import { withFolders } from "./machine-paths.ts";

/** Where a call is made. */
export interface Place {
  repo: Repository;
  env: Env;
}

/** What is known of a run from its start. */
export type Facts = Pick<RunState, "id" | "workflow" | "config" | "params" | "scope">;

export function workdirOf(place: Place, run: Facts): string {
  if (run.scope !== null) return join(place.repo.root, run.scope);
  const written = withFolders(place, run.params.workdir ?? "");
  return resolve(place.repo.root, fillText(written, valuesOf(place, { ...run, scope: "" })));
}

/** `state` is missing only at the start, when no task has a result yet. */
export function valuesOf(place: Place, run: Facts, state?: RunState, { item }: OfItem = {}): Values {
  const values: Values = { text, commands: run.config.commands, testFiles: run.config.test_files };
  return values;

  function text(placeholder: string): string | undefined {
    if (placeholder === "item" && item !== undefined) return withFolders(place, item);
    const name = placeholder.replace(/^params\./, "");
    if (name === "workdir") return workdirOf(place, run);
    if (Object.hasOwn(run.params, name)) {
      const value = run.params[name] ?? "";
      // A default is the workflow's own text; what a caller gave is never expanded.
      return value === run.workflow.params[name]?.default ? fillText(value, values) : withFolders(place, value);
    }
    if (placeholder === "run_id") return run.id;
    if (placeholder === "tgp_home") return tgpHome(place.env);
    if (placeholder === "tmp") return tempFolder();
    const said = state && reported(state, placeholder);
    return said && withFolders(place, said);
  }
}

function reported(state: RunState, placeholder: string): string | undefined {
  const [, id, key] = /^tasks\.([^.]+)\.(?:result|outputs\.(.+))$/.exec(placeholder) ?? [];
  const task = id === undefined ? undefined : findTask(state, id);
  if (task?.status !== "completed" || !task.report) return undefined;
  if (key === undefined) return task.report.result;
  return Object.hasOwn(task.report.outputs, key) ? task.report.outputs[key] : undefined;
}

/** Leaves as written each placeholder that stands for a folder of this machine. */
export function portableFill(state: RunState): (text: string, of?: OfItem) => string {
  const text = (placeholder: string): string | undefined => {
    const name = placeholder.replace(/^params\./, "");
    if (name !== "workdir" && Object.hasOwn(state.params, name)) return state.params[name];
    return name === "run_id" ? state.id : reported(state, name);
  };
  const { commands, test_files: testFiles } = state.config;
  return (written, { item } = {}) =>
    fillText(written, { text: (name) => (name === "item" && item) || text(name), commands, testFiles });
}
