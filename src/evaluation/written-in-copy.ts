// An edit during a command may be the command's, or that of an agent that worked on. In a copy, only the command acts.

import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { Copy } from "../crosscheck/index.ts";
import { Repository } from "../git/repository.ts";
import { orError, TgpError } from "../run/errors.ts";
import type { GateRef } from "../run/events.ts";
import { gateAt, ownerOf } from "../run/rules/task-gates.ts";
import type { Gate } from "../run/workflow.ts";
import { logFile } from "../store/local.ts";
import { randomId } from "../system/fast/ids.ts";
import type { Capture } from "../worktree/capture.ts";
import { type CommandEdits, changeTime } from "../worktree/edits-during-command.ts";
import { snapshotStore } from "../worktree/snapshot-store.ts";
import { changeEvidence } from "./change-evidence.ts";
import type { EvaluationRequest } from "./evaluate.ts";
import { runStoredGate } from "./run-gate.ts";

/** A formatter makes a file from that file, and a generator makes it also where it is missing. */
export type Role = "formatter" | "generator";

/** The paths that the gate's command writes in the same way in a copy of the files from before the edits. */
export async function writtenInCopy(
  request: EvaluationRequest,
  ref: GateRef,
  { mark, delta }: Capture,
  { tree, changed, touched }: CommandEdits,
  role: Role,
): Promise<Set<string>> {
  const { place, state, report, signal } = request;
  const objects = snapshotStore(place.repo, state.id);
  const expected = new Map([...delta, ...changed].map(({ path, to }) => [path, to?.blob]));
  const paths = [...changed.map(({ path }) => path), ...touched];
  const log = logFile(place.repo, state.id, `copy-${randomId(6)}.log`);
  const copy = new Copy(objects, { tree, head: mark.head, env: place.env });
  try {
    if (orError(() => copy.hold(tree)) instanceof TgpError) return new Set();
    if (role === "generator") for (const path of paths) rmSync(join(copy.root, path), { force: true });
    const timeOf = (path: string): number | undefined => changeTime(copy.root, path);
    const times = paths.map(timeOf);
    const [gate, owner] = [commandOf(gateAt(state, ref)), ownerOf(state, ref)];
    const there = {
      repo: new Repository({ ...place.repo, root: copy.root }, place.repo.env),
      env: copy.env(JSON.stringify([gate.config, state.config.commands])),
    };
    const change = changeEvidence(request, mark, gate, owner);
    const given = { report, change, signal, logFile: log, earlierCount: undefined };
    await runStoredGate(there, state, { gate, owner: owner.id }, given);

    const written = paths.filter((path, index) => timeOf(path) !== times[index]);
    const blobs = blobsIn(objects, copy.root, written);
    return new Set(written.filter((path) => blobs.get(path) === expected.get(path)));
  } finally {
    copy.remove();
    rmSync(log, { force: true });
  }
}

/** A gate that reads test results, cut down to the command that it runs. */
function commandOf(gate: Gate): Gate {
  if (gate.type.startsWith("command")) return gate;
  const keys = Object.entries(gate.config).filter(([key]) => ["run", "shell", "cwd", "timeout_s"].includes(key));
  return { ...gate, type: "command", config: { timeout_s: 1800, ...Object.fromEntries(keys) } };
}

/** The id that each file would get from git add; "" where git cannot tell. */
function blobsIn(repo: Repository, root: string, paths: string[]): Map<string, string> {
  const present = paths.filter((path) => existsSync(join(root, path)));
  const input = present.map((path) => `${JSON.stringify(path)}\n`).join("");
  const ids = repo
    .maybe(["hash-object", "--stdin-paths"], { input, cwd: root, env: { GIT_WORK_TREE: root } })
    ?.split("\n");
  return new Map(present.map((path, index) => [path, ids?.[index] ?? ""]));
}
