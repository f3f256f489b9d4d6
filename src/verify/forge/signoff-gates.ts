// Runs the gates of the base's signoff workflow on the checkout, as one task of a run that is never stored.
import { rmSync } from "node:fs";
import { evaluate } from "../../evaluation/evaluate.ts";
import type { Place } from "../../evaluation/placeholder-values.ts";
import type { GateResult, RunEvent } from "../../run/events.ts";
import { corrupt, type RunState } from "../../run/state.ts";
import { evolve } from "../../run/steps/evolve.ts";
import type { Gate, Task, Workflow } from "../../run/workflow.ts";
import { excerptFile, runFolder } from "../../store/local.ts";
import { randomId } from "../../system/fast/ids.ts";
import { readIfThere } from "../../system/files.ts";
import { matchGlobs } from "../../system/globs.ts";
import type { ProjectConfig } from "../../workflow/config-defaults.ts";
import { resolveParams } from "../../workflow/params.ts";
import { freezeConfig } from "../../workflow/read-config.ts";
import { takeSnapshot } from "../../worktree/capture.ts";
import { pathDigest } from "../../worktree/set-aside.ts";

export interface Signoff {
  workflow: Workflow;
  config: ProjectConfig;
  /** The commit that the checkout is a change to, and the paths at which they differ. */
  base: string;
  changed: string[];
}

const SETUP: Gate = {
  type: "command",
  label: "the checkout is set up",
  hold: false,
  config: { run: "{{commands.setup}}", timeout_s: 1800 },
};

/** Those of the tasks that this change calls for. A condition on an output is taken to hold, since no one reports any. */
export function signoffGates({ workflow, changed }: Signoff): Gate[] {
  const params = resolveParams(workflow, {});
  const isDue = ({ when }: Task | Gate): boolean => {
    if (!when || "output" in when || "task" in when) return true;
    return "param" in when ? params[when.param] === when.equals : changed.some(matchGlobs(when.changed));
  };
  return workflow.stages
    .flatMap(({ tasks }) => tasks.filter(isDue))
    .flatMap(({ gates }) => gates.filter(isDue))
    .map(({ when, ...gate }) => gate);
}

export async function runSignoffGates(
  place: Place,
  signoff: Signoff,
  signal = new AbortController().signal,
): Promise<{ results: (GateResult & { output?: string })[]; moved: string[] }> {
  const id = `signoff-${randomId(12)}`;
  try {
    const state = unstoredRun(place, id, signoff);
    const { results, moved } = await evaluate({
      place: { ...place, worker: { id: "forge", named: false } },
      state,
      task: state.tasks[0] ?? corrupt("it has no task"),
      report: { result: "Approved on the forge.", outputs: {}, artifacts: [], changed_files: signoff.changed },
      signal,
    });
    const outputOf = ({ log }: GateResult) => log && readIfThere(excerptFile(place.repo, id, log));
    return { results: results.map((result) => ({ ...result, output: outputOf(result) })), moved };
  } finally {
    rmSync(runFolder(place.repo, id), { recursive: true, force: true });
  }
}

function unstoredRun({ repo }: Place, id: string, signoff: Signoff): RunState {
  const { workflow, config, base } = signoff;
  const first = workflow.stages[0]?.tasks[0] ?? corrupt("it has no task");
  const gates = [...(config.commands.setup ? [SETUP] : []), ...signoffGates(signoff)];
  const task = { ...first, gates: gates.filter(({ type }) => type !== "manual") };
  const stamp = { id, at: new Date().toISOString(), by: { kind: "agent", name: "forge" } } as const;
  const started: RunEvent = {
    ...stamp,
    seq: 1,
    type: "run_started",
    run_id: id,
    title: workflow.title,
    params: resolveParams(workflow, {}),
    scope: "",
    worktree: "",
    trunk: null,
    mark: { tree: repo.text(["rev-parse", `${base}^{tree}`]), base, head: base, diff: [], carried: [] },
    inherited: [],
    set_aside: takeSnapshot(repo, id, () => false).untracked.map((path) => pathDigest(id, path)),
    config: freezeConfig(config, workflow),
    workflow: { ...workflow, stages: [{ title: first.title, tasks: [task] }] },
  };
  return evolve(evolve(undefined, started), { ...stamp, seq: 2, type: "stage_opened", stage: 1 });
}
