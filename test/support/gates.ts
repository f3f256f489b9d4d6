import { join } from "node:path";
import { runGate } from "../../src/gates/registry.ts";
import { diffTrees } from "../../src/git/diff.ts";
import { discover } from "../../src/git/repository.ts";
import { snapshot } from "../../src/git/snapshot.ts";
import { fillGate } from "../../src/workflow/fill/substitute.ts";
import type { Folder } from "./sandbox.ts";

export async function gate(folder: Folder, type: string, config = {}, { report, values, ...context } = {}) {
  const { filled, env } = fillGate({ type, config }, valuesOf(values), folder.env);
  const evidence = await runGate(type, filled, {
    workdir: folder.dir,
    report: { result: "", outputs: {}, artifacts: [], changed_files: [], ...report },
    env: { ...folder.env, ...env },
    logFile: logFileOf(folder),
    signal: new AbortController().signal,
    ...context,
  });
  const lines = (checks) => checks.map(({ item, note }) => `${item}: ${note}`);
  const failures = lines(evidence.checks.filter(({ ok }) => !ok));
  return { ...evidence, passed: failures.length === 0, failures, notes: lines(evidence.checks) };
}

export function valuesOf({ commands = {}, testFiles = [], ...texts } = {}) {
  return { commands, testFiles, text: (name) => (Object.hasOwn(texts, name) ? texts[name] : undefined) };
}

export function logFileOf(folder: Folder): string {
  return join(folder.box.dir, "tmp", "gate.log");
}

/** The worktree's difference from `since`, as the change of a stage with one lane. */
export function changeSince(folder: Folder, since: string, overrides = {}) {
  const scratch = folder.box.folder("private").write({ excludes: "" });
  const repo = discover(folder.dir, folder.env).repo.withObjectFolder(scratch.dir);
  const { tree } = snapshot(repo, { scratch: scratch.dir, excludeFile: scratch.path("excludes"), admit: () => true });
  const paths = diffTrees(repo, since, tree).map((path) => ({ ...path, base: path.from }));
  const commits = { head: folder.git("rev-parse", "HEAD"), base: since, openingHead: since };
  return { repo, scope: "", tree, ...commits, own: paths, stage: paths, run: paths, pooled: [], ...overrides };
}
