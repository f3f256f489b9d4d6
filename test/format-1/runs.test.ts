// Runs as tgp 0.1.0 stored them, with every type of event.
import { expect, test } from "vitest";
import { NO_SSH_KEYGEN } from "../support/keys.ts";
import { stored } from "../support/stored-runs.ts";

test("every run opens, whole", () => {
  const { repo, runs, warnings } = stored("format-1/repository");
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
  const { repo, id } = stored("format-1/repository");
  for (const branch of ["finished", "signed"]) {
    repo.git("switch", "-q", branch);
    expect(repo.tgp("verify").json).toMatchObject({ ok: true, runs: [{ run_id: id[branch] }] });
    repo.write({ "code.txt": "good, but unseen\n" }).commit("More");
    expect(repo.tgp("verify").json.problems).toMatchObject([{ code: "UNCOVERED", path: "code.txt" }]);
  }
});

test("the open run goes on to its end, and covers the work of both releases", () => {
  const { repo, id } = stored("format-1/repository");
  repo.git("switch", "-q", "open");
  repo.tgp("release", id.open);
  expect(repo.tgp("next", id.open).json.tasks).toMatchObject([{ task_id: "second" }]);
  expect(repo.write({ "code.txt": "good\n" }).done(id.open, "second", "--changed", "code.txt").json.state).toBe("done");
  repo.commit("Finish");
  expect(repo.tgp("verify").json).toMatchObject({ ok: true, paths: [{ path: "code.txt" }, { path: "half.txt" }] });
});
