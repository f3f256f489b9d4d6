// The config's named sets of gates. They are put into a workflow before a run freezes it, and again when verify compares.

import { TgpError } from "../run/errors.ts";
import { needsCommit } from "../run/rules/task-gates.ts";
import type { Gate, Task, Workflow } from "../run/workflow.ts";
import { CONFIG_PATH, type ProjectConfig } from "./config-defaults.ts";
import { quoted, suggestion } from "./nearest.ts";

/** The type of the gate that stands for a set in a workflow as it was parsed. */
export const USE = "use";

/** An approval or a verdict holds by default only in the last stage, so a set has two forms. */
export interface GateSet {
  gates: Gate[];
  inLastStage: Gate[];
  /** Whether one of them reads an agent's report. */
  needsAgent: boolean;
}

type Sets = Pick<ProjectConfig, "gates" | "require">;

// Verify expands these afresh, so after a change to one, it would refuse the runs that used the old form.
const BUILT_IN: Record<string, Gate[]> = {
  checks: [
    {
      type: "command",
      label: "lint passes",
      hold: true,
      config: { run: "{{commands.lint}}", timeout_s: 1800 },
      commands: ["lint"],
    },
  ],
  no_change: [
    {
      type: "diff_size",
      label: "no file changes",
      hint: "This step changes no file. Undo the edits made since the last one.",
      hold: false,
      config: { max_files: 0 },
      reads_diff: true,
    },
  ],
};

export function setNames({ gates }: Pick<Sets, "gates">): string[] {
  return Object.keys({ ...BUILT_IN, ...gates });
}

export function withGateSets(workflow: Workflow, config: Sets): Workflow {
  const stages = workflow.stages.map((stage, index) => ({
    ...stage,
    tasks: stage.tasks.map((task) =>
      expanded(task, config, index === workflow.stages.length - 1 || task.merge === true),
    ),
  }));
  const required = requiredTasks(config).map((task) => ({ title: task.title, tasks: [task] }));
  const clash =
    required.length > 0 &&
    stages.flatMap(({ tasks }) => tasks).find(({ id }) => required.some(({ tasks }) => tasks[0]?.id === id));
  if (clash) {
    const message = `Task ${clash.id} of workflow ${workflow.id} has the id of one that a require rule adds.`;
    throw new TgpError("TEMPLATE_INVALID", message, "Give it another id.");
  }
  const at = placeOfRequired(stages);
  return { ...workflow, stages: [...stages.slice(0, at), ...required, ...stages.slice(at)] };
}

function expanded(task: Task, config: Sets, isLast: boolean): Task {
  if (task.gates.every(({ type }) => type !== USE)) return task;
  const gates = task.gates.flatMap((gate) => {
    if (gate.type !== USE) return gate;
    return gatesOfSet(String(gate.config.set), config, isLast).map((own) => ({
      ...(gate.when && { when: gate.when }),
      ...own,
    }));
  });
  const commits = gates.some(needsCommit) && !task.allow.includes("commit");
  return { ...task, gates, allow: commits ? ["commit", ...task.allow] : task.allow };
}

function gatesOfSet(name: string, config: Sets, isLast: boolean): Gate[] {
  const gates = config.gates?.[name]?.[isLast ? "inLastStage" : "gates"] ?? BUILT_IN[name];
  if (gates) return gates;
  const message = `The workflow uses a set of gates ${quoted(name)}, which is not under "gates" in ${CONFIG_PATH}.`;
  throw new TgpError("TEMPLATE_INVALID", message, suggestion(name, setNames(config)));
}

/** A task for each set that a rule names. It is skipped while the run has changed none of the rule's paths. */
function requiredTasks(config: Sets): Task[] {
  const seen = new Map<string, number>();
  return config.require.flatMap(({ paths, gates: names = [] }) =>
    names.map((name): Task => {
      const gates = gatesOfSet(name, config, true);
      const count = (seen.get(name) ?? 0) + 1;
      seen.set(name, count);
      return {
        id: `required-${name}${count > 1 ? `-${count}` : ""}`,
        title: `Pass the project's ${name} gates`,
        description: `The project requires these gates of any change to ${paths.join(", ")}. Mend what fails, and nothing else.`,
        done_when: "The gates pass.",
        skippable: false,
        max_attempts: 3,
        outputs: [],
        gates,
        when: { changed: paths, from_root: true },
        ...(!config.gates?.[name]?.needsAgent && { auto: true }),
        allow: gates.some(needsCommit) ? ["commit"] : [],
      };
    }),
  );
}

/** Before the approval that closes the work, so that the person sees their outcome, or before a merge point. Else at the end. */
function placeOfRequired(stages: Workflow["stages"]): number {
  const point = stages.findIndex(({ tasks }) => tasks.some(({ merge }) => merge));
  const last = point < 0 ? stages.length - 1 : point;
  const asks = stages[last]?.tasks.some(({ gates }) => gates.some(({ type }) => type === "manual"));
  return point >= 0 || (asks && last > 0) ? last : stages.length;
}
