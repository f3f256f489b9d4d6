import { expect, test } from "vitest";
import { flow } from "../../support/flows.ts";
import { finish, recordTeam } from "../../support/record.ts";
import { type Folder, sandbox } from "../../support/sandbox.ts";
import { FIX, HEAD, LOWERS, SLUGS } from "../../support/slug-project.ts";
import { untilApproval } from "../../support/team.ts";

const lines = (edits: Record<number, string> = {}) =>
  Array.from({ length: 30 }, (_, index) => `${edits[index + 1] ?? `line ${index + 1}`}\n`).join("");

function behind(repo: Folder, target: string): string[] {
  return repo.tgp("why", target).json.runs.map(({ run_id, how }) => `${run_id} ${how}`);
}

function land(repo: Folder, message: string): string {
  const commit = repo.commit(message);
  repo.git("push", "-q", "origin", "main");
  return commit;
}

test("finds the run by content after a squash lost its trailer, and not for work done by hand", () => {
  const { ours } = recordTeam();
  const start = land(ours.write({ "src/a b.txt": lines() }), "By hand");
  const first = finish(ours, { "src/a b.txt": lines({ 2: "first" }) });
  land(ours, "First");

  // The trunk moves under the second run, whose own blob is then in no commit.
  const second = finish(ours, { "src/a b.txt": lines({ 2: "first", 10: "second" }) });
  land(ours.write({ "src/a b.txt": lines({ 2: "first", 28: "by hand" }) }), "By hand again");
  land(ours.write({ "src/a b.txt": lines({ 2: "first", 10: "second", 28: "by hand" }) }), "Second, squashed");
  ours.git("mv", "src/a b.txt", "src/b.txt");
  land(ours, "Rename");

  expect(behind(ours, "src/b.txt:2")).toEqual([`${first} exact`]);
  expect(behind(ours.in("src"), "b.txt:10:7")).toEqual([`${second} rebased`]);
  expect(ours.tgp("why", "src/b.txt:28").json).toMatchObject({ runs: [], unexplained: ["src/a b.txt"] });
  expect(ours.tgp("why", "src/b.txt:1").json).toMatchObject({ commit: { id: start }, runs: [] });
  expect(ours.tgp("why", "src/a b.txt").json.commit.subject).toBe("Rename");

  // To go back by hand to what a run once left is not that run's doing.
  land(ours.write({ "c.txt": "0\n" }), "Add c");
  finish(ours, { "c.txt": "1\n" });
  land(ours, "One");
  land(ours.write({ "c.txt": "2\n" }), "Two");
  land(ours.write({ "c.txt": "1\n" }), "Back to one");
  expect(behind(ours, "c.txt")).toEqual([]);
});

test("tells a run of several commits, runs on top of each other, and one that is only named", () => {
  const { ours } = recordTeam();
  ours.git("switch", "-qc", "work");
  const lower = ours.start("quick");
  const wip = ours.write({ "a.txt": lines() }).commit("wip");
  ours.write({ "a.txt": lines({ 1: "lower" }) }).done(lower, "work");
  ours.commit("Lower");
  const upper = finish(ours, { "a.txt": lines({ 1: "lower", 20: "upper" }) });
  ours.commit("Upper");
  expect([wip, "HEAD~", "HEAD"].map((commit) => behind(ours, commit))).toEqual([
    [`${lower} part`],
    [`${lower} part`],
    [`${upper} part`],
  ]);
  const squashed = ours.git("commit-tree", "-m", "Both", "-p", "main", "HEAD^{tree}");
  expect(behind(ours, squashed)).toEqual([`${upper} exact`, `${lower} earlier`]);

  ours.write({ "a.txt": "changed afterwards\n" }).commit(`Nit\n\nTgp-Run: ${upper}\nTgp-Run: quick-absent`);
  const { runs, unexplained, warnings } = ours.tgp("why", "HEAD").json;
  expect([runs[0].how, unexplained]).toEqual(["named", ["a.txt"]]);
  expect(warnings).toEqual([expect.stringMatching(/quick-absent.*tgp sync/)]);
});

test("gives the title, the reports and the decisions as text, and says what is wrong with a question", () => {
  const { ours } = recordTeam();
  const run = untilApproval(ours, "--title", "Greet \u001b[31m");
  ours.tgp("reject", run, "review", "--note", "Too curt");
  ours.tgp("next", run);
  ours.tgp("done", run, "review", "--result", "The greeting was missing.");
  ours.tgp("approve", run, "review", "--note", "Friendly");
  expect(ours.tgp("why", "greeting.txt:1").json).toMatchObject({ commit: null, runs: [] });
  ours.commit("Greet");
  const { stdout } = ours.tgp("why", "greeting.txt", "--pretty");
  expect(stdout).toContain(`Greet \\u001b[31m  ${run}  done`);
  expect(stdout).toMatch(/approved +Test Person on [\d-]+, at review: Friendly/);
  expect(stdout).toMatch(/review: The greeting was missing.\n +rejected +Test Person on [\d-]+, at review: Too curt/);

  const errors = ["greeting.txt:9", "greeting.txt:0", "nothing", "", "../elsewhere"].map(
    (typed) => ours.tgp("why", typed).json.error,
  );
  expect(errors.map(({ code }) => code)).toEqual(["NOT_FOUND", "NOT_FOUND", "NOT_FOUND", "NOT_FOUND", "USAGE"]);
  expect(errors[0].message).toBe("greeting.txt has no line 9.");
});

test("gives the proving tests, and stats agrees on who accepted a concern", () => {
  const repo = sandbox().repo({ ...SLUGS, ".tgp/config.yaml": "commands: { test: node --test }\n" });
  const run = repo.start(flow({ fix: [{ type: "tests", proof: "bug" }] }));
  repo.write({ ...FIX, "test/slug.test.js": HEAD + LOWERS }).done(run, "fix");
  expect(repo.tgp("approve", run, "fix").json.state).toBe("done");
  repo.commit("Keep digits");
  const concern = { item: expect.stringContaining("joins words"), accepted_by: "Test Person <person@example.com>" };
  expect(repo.tgp("why", "src/slug.js:1").json.runs).toMatchObject([
    { run_id: run, proving_tests: [expect.stringContaining("keeps digits")], concerns: [concern] },
  ]);
  expect(repo.tgp("stats").json.concerns).toMatchObject({ total: 1, latest: [{ ...concern, run_id: run }] });
});
