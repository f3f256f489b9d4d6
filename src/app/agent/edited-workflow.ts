// Someone who corrects a gate in the middle of a run expects the next report to be judged by the correction.

import { readObjects } from "../../git/objects.ts";
import type { Repository } from "../../git/repository.ts";
import { orError } from "../../run/errors.ts";
import { WORKFLOW_PATH } from "../../store/refs.ts";
import type { StoredRun } from "../../store/runs.ts";
import { decodeText } from "../../system/files.ts";
import { WORKFLOWS_PATH } from "../../workflow/config-defaults.ts";
import { nameOf, projectWorkflows } from "../../workflow/find.ts";

/** For a failed report. A file that cannot be read gives no warning, since the report does not depend on it. */
export function editedWorkflowWarning(repo: Repository, { state, tip }: StoredRun): string | undefined {
  const warning = orError(() => {
    const file = projectWorkflows(repo).find(({ name }) => nameOf(name) === state.workflow.id);
    const [kept] = file ? readObjects(repo, [`${tip}:${WORKFLOW_PATH}`]) : [];
    if (!file || !kept || decodeText(kept) === file.read("TEMPLATE_INVALID")) return undefined;
    return `This run keeps the workflow that it started with. What ${WORKFLOWS_PATH}/${file.name} says now counts only for a new run.`;
  });
  return typeof warning === "string" ? warning : undefined;
}
