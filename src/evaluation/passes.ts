// A held command that passed is not run again while the files and the command are the same.
// Only a held one: ignored files are in no tree, and a gate that does not hold may be run for what it does.

import { runsCommand } from "../gates/registry.ts";
import type { GateRef, GateResult, Mark } from "../run/events.ts";
import { keyAt } from "../run/rules/staleness.ts";
import { gateAt, namesItsTask } from "../run/rules/task-gates.ts";
import { passed } from "../run/state.ts";
import { runFolder } from "../store/local.ts";
import { readCacheFile, writeCacheFile } from "../system/fast/cache-file.ts";
import { shortKey } from "../system/fast/ids.ts";
import { fillText } from "../workflow/fill/placeholders.ts";
import type { EvaluationRequest } from "./evaluate.ts";
import { valuesOf } from "./placeholder-values.ts";

interface Pass {
  key: string;
  result: GateResult;
}

export function earlierPass(request: EvaluationRequest, ref: GateRef, mark: Mark): GateResult | undefined {
  const slot = slotOf(request, ref, mark);
  const pass = slot && readCacheFile<Pass>(slot.file);
  return pass && pass.key === slot?.key ? { ...pass.result, reused: true } : undefined;
}

/** For a result of commands under which no file moved. */
export function keepPass(request: EvaluationRequest, ref: GateRef, mark: Mark, result: GateResult): void {
  const slot = passed(result) && !result.reused ? slotOf(request, ref, mark) : undefined;
  if (slot) writeCacheFile(slot.file, { key: slot.key, result } satisfies Pass);
}

/** Each gate keeps its last pass. */
function slotOf(request: EvaluationRequest, ref: GateRef, mark: Mark): { file: string; key: string } | undefined {
  const { place, state, report } = request;
  const gate = gateAt(state, ref);
  if (!gate.hold || !runsCommand(gate)) return undefined;
  const command = fillText(keyAt(state, ref), valuesOf(place, state, state, gate));
  const key = JSON.stringify([
    command,
    mark.tree,
    mark.base,
    namesItsTask(command) && [ref.task, report.result],
    gate.config.since === "stage" && ref.task,
  ]);
  return { file: runFolder(place.repo, state.id, "passes", shortKey(command)), key };
}
