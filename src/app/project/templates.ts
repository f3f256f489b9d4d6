import { readFileSync, statSync } from "node:fs";
import { resolve } from "node:path";
import { localFolder, type Repository } from "../../git/repository.ts";
import { orError, TgpError } from "../../run/errors.ts";
import { assertWithin } from "../../run/limits.ts";
import { allGates } from "../../run/rules/task-gates.ts";
import type { Workflow } from "../../run/workflow.ts";
import { discoverWithRun } from "../../store/shortcuts.ts";
import { decodeText } from "../../system/files.ts";
import { DEFAULT_CONFIG } from "../../workflow/config-defaults.ts";
import { listWorkflows } from "../../workflow/find.ts";
import { USE, withGateSets } from "../../workflow/gate-sets.ts";
import { assertNewEnoughFor } from "../../workflow/least-version.ts";
import { checkWorkflow } from "../../workflow/parse/workflow.ts";
import { readConfig } from "../../workflow/read-config.ts";
import type { Caller } from "../call/context.ts";
import type { Input } from "../table/commands.ts";

export interface TemplateList {
  templates: {
    name: string;
    id: string;
    title: string;
    description: string;
    stages: number;
    tasks: number;
    params: Workflow["params"];
  }[];
  warnings?: string[];
}

export interface Validation {
  valid: boolean;
  errors: string[];
  template?: { id: string; stages: number; tasks: number; gate_types: string[] };
}

/** Works outside a repository too. */
export async function listTemplates({ cwd, env }: Caller): Promise<TemplateList> {
  const repo = repositoryIfAny({ cwd, env });
  const listing = await listWorkflows({ cwd, env, repo, cache: repo && localFolder(repo, "parsed") });
  const warnings = listing.broken.map(
    ({ file }) => `${file} is left out, as it is not a valid workflow. To see why: tgp validate ${file}`,
  );
  return {
    templates: listing.found.map(({ name, workflow }) => {
      const { id, title, description, params } = workflow;
      return { name, id, title, description, ...sizeOf(workflow), params };
    }),
    warnings: warnings.length > 0 ? warnings : undefined,
  };
}

export async function validate({ cwd, env }: Caller, { file }: Input<"validate">): Promise<Validation> {
  const repo = repositoryIfAny({ cwd, env });
  const path = resolve(cwd, file);
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats?.isFile()) {
    throw new TgpError("FILE_NOT_FOUND", `There is no file ${file}.`, "Give the path of a workflow's YAML file.");
  }
  assertWithin("workflowBytes", stats.size, file, "Split it into several workflows.");
  const { workflow: written, errors } = checkWorkflow(decodeText(readFileSync(path)), file);
  if (!written) return { valid: false, errors };
  const usesSets = written.stages.some(({ tasks }) =>
    tasks.some(({ gates }) => gates.some(({ type }) => type === USE)),
  );
  const { gates: sets } = usesSets && repo ? (await readConfig(repo)).config : DEFAULT_CONFIG;
  const workflow = orError(() => withGateSets(written, { gates: sets, require: [] }));
  if (workflow instanceof TgpError) return { valid: false, errors: [`${file}: ${workflow.message} ${workflow.hint}`] };
  const gates = allGates(workflow);
  return {
    valid: true,
    errors,
    template: { id: workflow.id, ...sizeOf(workflow), gate_types: [...new Set(gates.map(({ type }) => type))].sort() },
  };
}

function repositoryIfAny({ cwd, env }: Caller): Repository | undefined {
  const found = orError(() => discoverWithRun(cwd, env));
  if (found instanceof TgpError) return undefined;
  assertNewEnoughFor(found.repo.root);
  return found.repo;
}

function sizeOf({ stages }: Workflow): { stages: number; tasks: number } {
  return { stages: stages.length, tasks: stages.reduce((sum, stage) => sum + stage.tasks.length, 0) };
}
