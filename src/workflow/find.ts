// Where workflows are looked for. The first folder that has a name wins.
import { statSync } from "node:fs";
import { basename, resolve } from "node:path";
import type { Repository } from "../git/repository.ts";
import { TgpError } from "../run/errors.ts";
import type { Workflow } from "../run/workflow.ts";
import { packagePath } from "../system/build.ts";
import { type Env, pathList, tgpHome } from "../system/environment.ts";
import { cachedParse } from "../system/fast/cache-file.ts";
import { WORKFLOWS_PATH } from "./config-defaults.ts";
import { type Definition, definitionsIn, projectDefinitions, readDefinition } from "./files.ts";
import { quoted, suggestion } from "./nearest.ts";

export interface Where {
  cwd: string;
  repo: Repository | undefined;
  env: Env;
  /** A folder in which to keep what has been parsed. */
  cache?: string;
}

export interface FoundWorkflow {
  /** The file's name without its extension. */
  name: string;
  file: string;
  source: string;
  workflow: Workflow;
}

export interface WorkflowList {
  found: { name: string; file: string; workflow: Workflow }[];
  broken: { file: string; error: string }[];
}

/** The bundled tour of the engine. It checks nothing of a project, so in a repository it starts only by name. */
export const TOUR = "dummy-12";

const EXTENSION = /\.ya?ml$/i;

/** Finds a workflow by its path, its file name or its id. */
export async function findWorkflow(name: string, where: Where): Promise<FoundWorkflow> {
  const inFolder = /[\\/]/.test(name);
  const path = resolve(where.cwd, name);
  if ((inFolder || EXTENSION.test(name)) && isFile(path)) {
    return load({ name: basename(path), file: path, read: (code) => readDefinition(path, code) }, where);
  }
  if (inFolder) {
    throw new TgpError("TEMPLATE_NOT_FOUND", `There is no workflow file at ${name}.`, "Check the path.");
  }

  for (const files of folders(where)) {
    const named = files.find((file) => nameOf(file.name) === name || file.name === name);
    if (named) return load(named, where);
    for (const file of files) {
      const found = await withId(file, name, where);
      if (found) return found;
    }
  }
  const offered = [...folders(where)].flat().filter(({ file }) => isOffered(file, where));
  const names = new Set(offered.map(({ file }) => nameOf(file)));
  throw new TgpError("TEMPLATE_NOT_FOUND", `No workflow is named ${quoted(name)}.`, suggestion(name, [...names]));
}

export async function listWorkflows(where: Where): Promise<WorkflowList> {
  const list: WorkflowList = { found: [], broken: [] };
  const taken = new Set<string>();
  for (const files of folders(where)) {
    const ids: string[] = [];
    for (const definition of files) {
      const { file } = definition;
      const name = nameOf(file);
      if (taken.has(name) || !isOffered(file, where)) continue;
      taken.add(name);
      try {
        const { workflow } = await load(definition, where);
        list.found.push({ name, file, workflow });
        ids.push(workflow.id);
      } catch (error) {
        if (!(error instanceof TgpError)) throw error;
        list.broken.push({ file, error: error.message });
      }
    }
    for (const id of ids) taken.add(id);
  }
  return list;
}

export function bundledFolder(): string {
  return packagePath("workflows");
}

export function projectWorkflows(repo: Repository): Definition[] {
  return workflowsAmong(projectDefinitions(repo, WORKFLOWS_PATH, "TEMPLATE_NOT_FOUND"));
}

export function workflowsIn(folder: string): Definition[] {
  return workflowsAmong(definitionsIn(folder, "TEMPLATE_NOT_FOUND"));
}

/** The workflows of each folder. A folder is read only once it is reached. */
function* folders({ cwd, repo, env }: Where): Generator<Definition[]> {
  for (const folder of [...pathList(env.TGP_WORKFLOWS), ...pathList(env.TGP_TEMPLATES)]) {
    yield workflowsIn(resolve(cwd, folder));
  }
  if (repo) yield projectWorkflows(repo);
  yield workflowsIn(resolve(cwd, tgpHome(env), "workflows"));
  yield workflowsIn(bundledFolder());
}

function workflowsAmong(files: Definition[]): Definition[] {
  return files.filter(({ name }) => isWorkflowFile(name));
}

function isOffered(file: string, { repo }: Where): boolean {
  return !repo || file !== packagePath("workflows", `${TOUR}.yaml`);
}

export function isWorkflowFile(name: string): boolean {
  // Editors and macOS leave hidden twins beside the real files.
  return EXTENSION.test(name) && !name.startsWith(".");
}

export function nameOf(file: string): string {
  return basename(file).replace(EXTENSION, "");
}

function isFile(path: string): boolean {
  try {
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

async function load({ file, read }: Definition, { cache }: Where): Promise<FoundWorkflow> {
  const source = read("TEMPLATE_INVALID");
  const workflow = await cachedParse(cache, { name: `workflow-${basename(file)}`, text: source }, async () => {
    return (await import("./parse/workflow.ts")).parseWorkflow(source, file);
  });
  return { name: nameOf(file), file, source, workflow };
}

/** A broken file is passed over, unless its `id:` line shows that it is the one asked for. */
async function withId(file: Definition, id: string, where: Where): Promise<FoundWorkflow | undefined> {
  let source = "";
  try {
    source = file.read("TEMPLATE_INVALID");
    // Parsing is the costly part, and a file that does not hold the id cannot declare it.
    const found = source.includes(id) || /[^\w-]/.test(nameOf(file.name)) ? await load(file, where) : undefined;
    return found?.workflow.id === id ? found : undefined;
  } catch (error) {
    if (!(error instanceof TgpError) || /^id: *["']?([\w.-]+)/m.exec(source)?.[1] === id) throw error;
    return undefined;
  }
}
