// repository.bundle holds runs as tgp 0.1.0 stored them, with every type of event. Every later release must open them.
// It is never to be made again: if this test fails, the reader or a migration is what must change.
import { join } from "node:path";
import { expect, test } from "vitest";
import { NO_SSH_KEYGEN } from "../support/keys.ts";
import { sandbox } from "../support/sandbox.ts";

function frozen() {
  const repo = sandbox().repo(null);
  repo.git("fetch", "-q", "--update-head-ok", join(import.meta.dirname, "repository.bundle"), "refs/*:refs/*");
  repo.git("reset", "-q", "--hard", "main");
  const { runs, warnings } = repo.tgp("runs").json;
  return { repo, runs, warnings, id: Object.fromEntries(runs.map((run) => [run.title, run.run_id])) };
}

test("every run opens, whole", () => {
  const { repo, runs, warnings } = frozen();
  expect(warnings).toBeUndefined();
  expect(runs.map(({ title, state, progress }) => [title, state, progress.completed, progress.skipped])).toEqual([
    ["open", "work", 1, 0],
    ["aborted", "aborted", 0, 0],
    ["finished", "done", 2, 0],
    ["signed", "done", 5, 3],
  ]);
  const types = (events) => events.map(({ type }) => type);
  const read = runs.flatMap(({ run_id }) => types(repo.tgp("log", run_id).json.events));
  expect(read).toEqual(runs.flatMap(({ run_id }) => types(repo.events(run_id))));
  expect(new Set(read).size).toBe(24);
});

test.skipIf(NO_SSH_KEYGEN)("the finished and the signed run still cover their changes, and nothing else", () => {
  const { repo, id } = frozen();
  for (const branch of ["finished", "signed"]) {
    repo.git("switch", "-q", branch);
    expect(repo.tgp("verify").json).toMatchObject({ ok: true, runs: [{ run_id: id[branch] }] });
    repo.write({ "code.txt": "good, but unseen\n" }).commit("More");
    expect(repo.tgp("verify").json.problems).toMatchObject([{ code: "UNCOVERED", path: "code.txt" }]);
  }
});

test("the open run goes on to its end, and covers the work of both releases", () => {
  const { repo, id } = frozen();
  repo.git("switch", "-q", "open");
  repo.tgp("release", id.open);
  expect(repo.tgp("next", id.open).json.tasks).toMatchObject([{ task_id: "second" }]);
  expect(repo.write({ "code.txt": "good\n" }).done(id.open, "second", "--changed", "code.txt").json.state).toBe("done");
  repo.commit("Finish");
  expect(repo.tgp("verify").json).toMatchObject({ ok: true, paths: [{ path: "code.txt" }, { path: "half.txt" }] });
});
