// Which commands `verify --rerun` runs for a run. `state` has the base's workflow, which may be newer than the run's.

import { runsCommand } from "../gates/registry.ts";
import { grouped } from "../run/maps.ts";
import { whenHolds } from "../run/rules/conditions.ts";
import { writtenId } from "../run/rules/fan-out.ts";
import { gateKey } from "../run/rules/staleness.ts";
import { isLeftOut } from "../run/rules/task-gates.ts";
import { type RunState, type TaskState, unlockedTasks } from "../run/state.ts";
import { wasOverridden } from "../run/steps/advance.ts";
import type { Gate, Task } from "../run/workflow.ts";
import { matchGlobs } from "../system/globs.ts";
import type { Policy } from "./policy/policy.ts";

export function heldCommands(state: RunState, policy: Policy): { task: Task; gate: Gate }[] {
  // Without signatures an override is as easily forged as a pass, so it excuses nothing here.
  const overridesCount = policy.config.approvals === "signed";
  if (overridesCount && wasOverridden(state)) return [];
  const isDue = (task: Task, done: TaskState | undefined): boolean => {
    const { how, gates } = done?.skipped ?? {};
    if ((how === "agent" && task.skippable) || (how === "override" && !gates && overridesCount)) return false;
    return !task.when || done?.status === "completed" || whenHolds(state, task.when, matchGlobs);
  };
  const isNeeded = (gate: Gate, done: TaskState | undefined): boolean => {
    if (!gate.hold || !runsCommand(gate) || isLeftOut(gate, state.config)) return false;
    if (overridesCount && done && Object.hasOwn(state.excused, gateKey(state, gate, done))) return false;
    return !gate.when || whenHolds(state, gate.when, matchGlobs);
  };
  return tasksVouchedFor(state)
    .filter(({ task, done }) => isDue(task, done))
    .flatMap(({ task, done }) => task.gates.filter((gate) => isNeeded(gate, done)).map((gate) => ({ task, gate })));
}

/** Each task up to the run's end or its merge point, once for each item, with what the run made of it. */
function tasksVouchedFor(state: RunState): { task: Task; done?: TaskState }[] {
  const byId = grouped(unlockedTasks(state), ({ id }) => writtenId(id));
  return state.workflow.stages
    .slice(0, state.status === "done" ? undefined : state.merged?.stage)
    .flatMap(({ tasks }) => tasks)
    .flatMap((task) => {
      const all = byId.get(task.id) ?? [];
      if (!task.for_each) return { task, done: all[0] };
      return all.flatMap((done) => {
        const gates = task.gates.map((gate) => ({ ...gate, item: done.item?.value }));
        return done.item ? { task: { ...task, id: done.id, gates }, done } : [];
      });
    });
}
