// The bundles in test/format-1 and test/format-2 hold runs as released builds stored them. They are never to be
// made again: if a test of them fails, the reader or a migration is what must change.
import { join } from "node:path";
import { expect } from "vitest";
import { verified } from "./project.ts";
import { type Folder, PACKAGE, sandbox } from "./sandbox.ts";

const VERDICT = { result: "Read it.", approved: true, blocking: [], findings: [{ requirement: "adds", met: true }] };

/** A repository made from a bundle. `id` gives a run's id by its title, which is also the name of its branch. */
export function stored(bundle: string) {
  const repo = sandbox().repo(null);
  repo.git("fetch", "-q", "--update-head-ok", join(PACKAGE, "test", `${bundle}.bundle`), "refs/*:refs/*");
  repo.git("reset", "-q", "--hard", "main");
  const { runs, warnings } = repo.tgp("runs").json;
  return { repo, runs, warnings, id: Object.fromEntries(runs.map((run) => [run.title, run.run_id])) };
}

/** Several runs made the same edit, and none must stand in for another. */
export function only(bundle: string, title: string) {
  const { repo, id, warnings } = stored(bundle);
  expect(warnings).toBeUndefined();
  const others = Object.values(id).filter((run) => run !== id[title]);
  repo.exec("git", ["update-ref", "--stdin"], others.map((run) => `delete refs/tgp/runs/${run}\n`).join(""));
  return { repo, run: id[title] };
}

/** Goes to an open run's branch and takes the run over. Each step must be accepted, and gives the reply. */
export function takeOver(repo: Folder, branch: string, run: string) {
  const call = (command: string, ...words: string[]) => {
    const { code, stdout, json } = repo.tgp(command, run, ...words);
    expect(code, stdout).toBe(0);
    return json;
  };
  repo.git("switch", "-q", branch);
  call("release");
  call("next");
  const done = (task: string, ...flags: string[]) => call("done", task, "--result", "did it", ...flags);
  const review = () => {
    const file = repo.box.folder("tmp").write({ "verdict.json": JSON.stringify(VERDICT) });
    return call("done", "review", "--report-file", file.path("verdict.json"));
  };
  return { call, done, review };
}

export function expectCovered(repo: Folder, run: string, ...flags: string[]): void {
  repo.commit("Finish");
  expect(verified(repo, ...flags).runs).toMatchObject([{ run_id: run }]);
}
