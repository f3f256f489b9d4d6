// Repositories with tgp's git hooks, and the gits to try them with.
import { mkdirSync, symlinkSync } from "node:fs";
import { delimiter, join } from "node:path";
import { stringify } from "yaml";
import { type Folder, type Sandbox, sandbox } from "./sandbox.ts";
import { lacks, NEWER_GIT } from "./tools.ts";

export const GITS = [
  { git: "git", skip: false },
  { git: "the newer git", skip: lacks(NEWER_GIT) },
];

export function sandboxWith(git: string): Sandbox {
  const box = sandbox();
  if (git === "git") return box;
  mkdirSync(join(box.dir, "newer"));
  symlinkSync(NEWER_GIT, join(box.dir, "newer/git"));
  box.env.PATH = `${join(box.dir, "newer")}${delimiter}${box.env.PATH}`;
  return box;
}

/** Its first task passes once a.txt says "good". */
export function flow(first: object = {}, ...more: object[]) {
  const gates = [{ type: "regex_in_file", path: "a.txt", pattern: "good" }];
  return { id: "flow", tasks: [{ id: "edit", title: "Edit", gates, ...first }, ...more] };
}

/** On the branch `work`, with the workflow and config on main, and the hooks installed. */
export function hooked({ workflow = flow(), config = {}, box = sandbox(), init = [] as string[] } = {}) {
  const files = { ".tgp/config.yaml": stringify(config), ".tgp/workflows/flow.yaml": stringify(workflow) };
  const repo = box.repo({ ...files, "a.txt": "old\n", "b.txt": "old\n" }, "repo", init);
  const remote = box.remoteFor(repo);
  repo.git("switch", "-qc", "work");
  repo.tgp("hooks", "install");
  return { box, repo, remote };
}

/** Starts the workflow and passes its first task. */
export function passEdit(repo: Folder, content = "good\n"): string {
  const run = repo.start("flow");
  const { code, stdout } = repo.write({ "a.txt": content }).done(run, "edit");
  if (code !== 0) throw new Error(stdout);
  return run;
}

export function commit(repo: Folder, ...flags: string[]) {
  const { code, stderr } = repo.exec("git", ["commit", "--allow-empty", "-m", "work", ...flags]);
  return { code, stderr };
}

export function push(repo: Folder, ...args: string[]) {
  const { code, stderr } = repo.exec("git", ["push", "origin", ...args]);
  return { code, stderr };
}

export function trailers(repo: Folder): string[] {
  return repo.git("log", "-1", "--format=%(trailers:only)").split("\n").filter(Boolean);
}

/** Puts a `tgp` first on PATH that notes each hook it is called for, and gives what it has noted since last asked. */
export function watchCalls(box: Sandbox): () => string[] {
  const folder = box.folder(".");
  const real = folder.read("bin/tgp");
  folder.write({
    "bin/tgp": real.replace("exec", `[ "$2" = run ] && echo "$3" >> "${folder.path("calls")}"\nexec`),
    calls: "",
  });
  return () => {
    const calls = folder.read("calls").split("\n").filter(Boolean);
    folder.write({ calls: "" });
    return calls;
  };
}
