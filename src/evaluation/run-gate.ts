// Fills in one gate of a run, and runs it. A report and `verify --rerun` both come here.

import { rmSync, writeFileSync } from "node:fs";
import { type Evidence, failed, type GateContext } from "../gates/gate.ts";
import { runGate, runsCommand } from "../gates/registry.ts";
import { REPOSITORY_VARIABLES } from "../git/repository.ts";
import { fromWorkdir, runChange } from "../run/change.ts";
import { lastMark, type RunState } from "../run/state.ts";
import type { Gate } from "../run/workflow.ts";
import { without } from "../system/environment.ts";
import { type FilledGate, fillGate } from "../workflow/fill/substitute.ts";
import { type Place, valuesOf, workdirOf } from "./placeholder-values.ts";

/** `owner` is the task that the gate was written for. */
export async function runStoredGate(
  place: Place,
  state: RunState,
  { gate, owner }: { gate: Gate; owner: string },
  given: Omit<GateContext, "workdir" | "env" | "settings">,
): Promise<Evidence> {
  let filling: FilledGate;
  try {
    filling = fillGate(gate, valuesOf(place, state, state, gate), place.env);
  } catch (error) {
    return { checks: [failed(gate.type, error instanceof Error ? error.message : String(error))] };
  }
  const [workdir, settings] = [workdirOf(place, state), state.config];
  if (!runsCommand(gate)) return runGate(gate.type, filling.filled, { ...given, workdir, settings, env: place.env });

  const changed =
    given.change?.run.map(({ path }) => path) ??
    runChange(state.marks).map(({ path }) => fromWorkdir(state.scope, path));
  const own = {
    TGP_RUN_ID: state.id,
    TGP_TASK_ID: owner,
    TGP_WORKDIR: workdir,
    TGP_RESULT: given.report.result,
    TGP_BASE: (given.change ?? lastMark(state)).base ?? "",
    TGP_CHANGED_FILES: `${given.logFile}.changed`,
  };
  // A name with a line break in it must not pass for two.
  writeFileSync(
    own.TGP_CHANGED_FILES,
    changed.map((path) => `${/[\n\r"]/.test(path) ? JSON.stringify(path) : path}\n`).join(""),
  );
  try {
    const env = { ...without(place.env, REPOSITORY_VARIABLES), ...own, ...filling.env };
    return await runGate(gate.type, filling.filled, { ...given, workdir, settings, env });
  } finally {
    rmSync(own.TGP_CHANGED_FILES, { force: true });
  }
}
