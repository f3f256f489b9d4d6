import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { Repository } from "../git/repository.ts";

export const RUNS = "refs/tgp/runs/";
export const WORKFLOW_PATH = "workflow.yaml";

/** An id is safe as a ref, a file name and a shell word. */
export function isRunId(text: string): boolean {
  return /^\w[\w-]{0,119}$/.test(text);
}

export function runRef(id: string): string {
  return `${RUNS}${id}`;
}

/** Git keeps a ref that has just moved in a file of its own, so it need be asked only about the others. */
export function readTip(repo: Repository, id: string): string | undefined {
  return looseTip(repo.commonDir, runRef(id)) ?? repo.maybe(["rev-parse", "--verify", "--quiet", runRef(id)]);
}

export function looseTip(commonDir: string, ref: string): string | undefined {
  try {
    return /^([0-9a-f]{40}|[0-9a-f]{64})\n$/.exec(readFileSync(join(commonDir, ref), "utf8"))?.[1];
  } catch {
    return undefined;
  }
}

/** The tips of those of these runs that exist, by one git process. */
export function readTips(repo: Repository, ids: readonly string[]): Map<string, string> {
  if (ids.length === 0) return new Map();
  const input = ids.map((id) => `${runRef(id)} ${id}\n`).join("");
  const output = repo.text(["cat-file", "--batch-check=%(objectname) %(rest)"], { input });
  return new Map([...output.matchAll(/^([0-9a-f]+) (.+)$/gm)].map(([, tip = "", id = ""]) => [id, tip]));
}

/** Run id to tip, for the refs below `namespace` whose id starts with `prefix`. */
export function listTips(repo: Repository, prefix = "", namespace = RUNS): Map<string, string> {
  const output = repo.text(["for-each-ref", "--format=%(objectname) %(refname)", `${namespace}${prefix}*`]);
  const tips = new Map<string, string>();
  for (const line of output.split("\n")) {
    const space = line.indexOf(" ");
    const id = line.slice(space + 1 + namespace.length);
    if (isRunId(id)) tips.set(id, line.slice(0, space));
  }
  return tips;
}

export function eventPath({ seq, type }: { seq: number; type: string }): string {
  const folder = String(Math.floor((seq - 1) / 100)).padStart(3, "0");
  return `events/${folder}/${String(seq).padStart(6, "0")}-${type}.json`;
}
