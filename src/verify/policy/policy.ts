// What a commit asks of the changes merged into it. It is read from that commit alone, never from the worktree.

import { readdirSync, readFileSync } from "node:fs";
import { join, posix } from "node:path";
import { decodePath, objectSizes, readObjects, records } from "../../git/objects.ts";
import type { Repository } from "../../git/repository.ts";
import { orError, TgpError } from "../../run/errors.ts";
import { assertWithin } from "../../run/limits.ts";
import type { Workflow } from "../../run/workflow.ts";
import { decodeText } from "../../system/files.ts";
import {
  CONFIG_PATH,
  DEFAULT_CONFIG,
  type ProjectConfig,
  SIGNERS_PATH,
  WORKFLOWS_PATH,
} from "../../workflow/config-defaults.ts";
import { bundledFolder, isWorkflowFile, nameOf } from "../../workflow/find.ts";
import { withGateSets } from "../../workflow/gate-sets.ts";
import { parseConfig } from "../../workflow/parse/config.ts";
import { parseWorkflow } from "../../workflow/parse/workflow.ts";
import { assertConfigName } from "../../workflow/read-config.ts";

export interface WorkflowFile {
  /** The file's name without its extension. */
  name: string;
  text: string;
  /** Parsed on first use, since a change needs one or two of them. */
  read: () => Workflow | TgpError;
}

export interface Policy {
  config: ProjectConfig;
  hasConfig: boolean;
  signers: string;
  /** The commit's own workflows, or the bundled ones where it has none. */
  workflows: WorkflowFile[];
  bundled: boolean;
}

export function readPolicy(repo: Repository, commit: string | null): Policy {
  const files = commit === null ? new Map<string, string>() : readPolicyFiles(repo, commit);
  const text = files.get(CONFIG_PATH);
  const config = text === undefined ? DEFAULT_CONFIG : parseConfig(text, CONFIG_PATH);
  const own = [...files].filter(([path]) => isWorkflowPath(path));
  return {
    config,
    hasConfig: text !== undefined,
    signers: files.get(SIGNERS_PATH) ?? "",
    workflows: (own.length > 0 ? own : bundledFiles()).map(([path, text]) => workflowFile(path, text, config)),
    bundled: own.length === 0,
  };
}

/** The files that declare this id, the one named after it first. */
export function* workflowsWithId(policy: Policy, id: string): Generator<{ file: WorkflowFile; workflow: Workflow }> {
  for (const file of policy.workflows.toSorted((a, b) => Number(b.name === id) - Number(a.name === id))) {
    const workflow = file.read();
    if (!(workflow instanceof TgpError) && workflow.id === id) yield { file, workflow };
  }
}

function readPolicyFiles(repo: Repository, commit: string): Map<string, string> {
  const listing = records(repo.bytes(["ls-tree", "-r", "-z", "--full-tree", commit, "--", ".tgp"])).map((record) => {
    const [mode = "", , blob = ""] = record.split(/[ \t]/, 3);
    return { mode, blob, path: decodePath(record.slice(record.indexOf("\t") + 1)) };
  });
  assertConfigName(listing.map(({ path }) => path.slice(".tgp/".length)));
  const wanted = listing.filter(
    ({ path }) => [".tgp", WORKFLOWS_PATH, CONFIG_PATH, SIGNERS_PATH].includes(path) || isWorkflowPath(path),
  );
  // What a link or a submodule leads to could be changed without touching a protected path.
  const link = wanted.find(({ mode, path }) => !mode.startsWith("100") || [".tgp", WORKFLOWS_PATH].includes(path));
  if (link) {
    const message = `${link.path} is a link or a submodule, and policy is read only from plain files under .tgp/.`;
    throw new TgpError("CONFIG_INVALID", message, "Commit the files themselves in its place.");
  }
  const blobs = wanted.map(({ blob }) => blob);
  const sizes = objectSizes(repo, blobs);
  for (const { path, blob } of wanted) assertWithin("workflowBytes", sizes.get(blob) ?? 0, path, "Make it smaller.");
  const contents = readObjects(repo, blobs);
  return new Map(wanted.map(({ path }, index) => [path, decodeText(contents[index] ?? missing(path))]));
}

function missing(path: string): never {
  throw new TgpError("GIT_FAILED", `This clone lacks the content of ${path}.`, "Fetch it, or clone afresh.");
}

function isWorkflowPath(path: string): boolean {
  return posix.dirname(path) === WORKFLOWS_PATH && isWorkflowFile(posix.basename(path));
}

function bundledFiles(): [string, string][] {
  const names = readdirSync(bundledFolder()).filter(isWorkflowFile);
  return names.sort().map((name) => [name, decodeText(readFileSync(join(bundledFolder(), name)))]);
}

function workflowFile(path: string, text: string, config: ProjectConfig): WorkflowFile {
  let parsed: Workflow | TgpError | undefined;
  return {
    name: nameOf(path),
    text,
    read: () => (parsed ??= orError(() => withGateSets(parseWorkflow(text, path), config))),
  };
}
