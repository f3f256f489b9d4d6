// Clones around one bare remote, and a small workflow for them to share.
import { type Folder, sandbox } from "./sandbox.ts";

export const FLOW = {
  id: "flow",
  title: "Add a greeting",
  stages: [
    { id: "write", title: "Write it", gates: [{ type: "file_exists", path: "greeting.txt" }] },
    { id: "review", title: "Review it", gates: [{ type: "manual", prompt: "Is it friendly?" }] },
  ],
};

/** `ours` and `theirs` are clones of `remote`, whose trunk holds `files` and the workflow `flow`. */
export function team(files: Record<string, string> = {}, box = sandbox()) {
  const ours = box.repo({ "README.md": "hello\n", ".tgp/workflows/flow.yaml": JSON.stringify(FLOW), ...files }, "ours");
  const remote = box.remoteFor(ours);
  return { box, ours, remote, theirs: box.clone(remote, "theirs") };
}

/** Starts `flow` and works it until it waits for a person. */
export function untilApproval(repo: Folder, ...flags: string[]): string {
  const run = repo.start("flow", ...flags);
  repo.write({ "greeting.txt": "good morning\n" }).done(run, "write");
  const { json, stdout } = repo.done(run, "review");
  if (json.state !== "awaiting_approval") throw new Error(stdout);
  return run;
}

export function tipOf(repo: Folder, run: string, namespace = "refs/tgp/runs"): string {
  return repo.git("for-each-ref", "--format=%(objectname)", `${namespace}/${run}`);
}

/** Makes a remote turn down every ref that is not a branch. */
export function takeOnlyBranches(remote: Folder): void {
  const hook = '#!/bin/sh\ncase "$1" in refs/heads/*) ;; *) echo "only branches here" >&2; exit 1;; esac\n';
  remote.write({ "hooks/update": hook }, 0o755);
}
