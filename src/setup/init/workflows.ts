// The project's copies of the bundled workflows. One that the project has edited or deleted is left as it is.
import { readFileSync } from "node:fs";
import type { Repository } from "../../git/repository.ts";
import { orError } from "../../run/errors.ts";
import { listed } from "../../run/text.ts";
import { WORKFLOWS_PATH } from "../../workflow/config-defaults.ts";
import { bundledFolder, nameOf, projectWorkflows, TOUR, workflowsIn } from "../../workflow/find.ts";
import { fingerprint, RELEASED_WORKFLOWS, releasedWorkflow } from "../../workflow/released.ts";
import { type FileChange, lineBreakOf, type SetupPlan } from "../file-changes.ts";

/** `behind` names the copies that it brings up to date. */
export function planWorkflows(repo: Repository, hasConfig: boolean): SetupPlan & { behind: string[] } {
  const bundled = new Map(workflowsIn(bundledFolder()).map(({ file }) => [nameOf(file), readFileSync(file, "utf8")]));
  const own = ownWorkflows(repo);
  // Hashing them would be the slowest part of doctor.
  const differing = own.filter(({ name, text }) => text !== bundled.get(name));
  const updated = differing.flatMap(({ path, text }): FileChange[] => {
    const today = bundled.get(releasedWorkflow(text) ?? "");
    if (today === undefined || fingerprint(today) === fingerprint(text)) return [];
    return [
      { path, content: today.replace(/\r?\n/g, lineBreakOf(text)), reason: "an unedited copy, brought up to date" },
    ];
  });
  const isFirst = !hasConfig || own.length === 0;
  if (!isFirst && updated.length === 0) return { changes: [], notes: [], behind: [] };

  // A missing workflow that the old release had was deleted on purpose. Only those that are new since then are added.
  const added = [...bundled]
    .filter(([name]) => name !== TOUR && !own.some((copy) => copy.name === name))
    .filter(([name]) => isFirst || !RELEASED_WORKFLOWS.includes(name))
    .map(([name, content]) => ({
      path: `${WORKFLOWS_PATH}/${name}.yaml`,
      content,
      reason: "a workflow, yours to edit",
    }));
  const edited = differing.filter(({ name, text }) => {
    const today = bundled.get(name);
    return today !== undefined && fingerprint(today) !== fingerprint(text) && !releasedWorkflow(text);
  });
  const kept = `Your own ${listed(edited.map(({ name }) => name))} in ${WORKFLOWS_PATH} was kept. To compare, tgp's are in ${bundledFolder()}`;
  return {
    changes: [...updated, ...added],
    notes: edited.length > 0 ? [kept] : [],
    behind: updated.map(({ path }) => nameOf(path)),
  };
}

function ownWorkflows(repo: Repository): { name: string; path: string; text: string }[] {
  return projectWorkflows(repo).map(({ name, read }) => {
    const text = orError(() => read("TEMPLATE_INVALID"));
    return { name: nameOf(name), path: `${WORKFLOWS_PATH}/${name}`, text: typeof text === "string" ? text : "" };
  });
}
