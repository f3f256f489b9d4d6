// The trunk moves under a run, and runs move between worktrees.
import { expect, test } from "vitest";
import { failedItems, failedNotes, flow, openTasks, SAID } from "../support/flows.ts";
import { sandbox } from "../support/sandbox.ts";

const lines = (edits = {}) => Array.from({ length: 12 }, (_, n) => `${edits[n] ?? `line ${n}`}\n`).join("");
const noTodo = { type: "diff_forbids", pattern: "TODO" };
const twoStages = flow({ first: ["diff_matches_claims", noTodo] }, { second: ["diff_matches_claims", noTodo] });

/** A branch whose run has passed its first stage with an edit to shared.txt, and a colleague's clone. */
function midRun(definition = twoStages) {
  const box = sandbox();
  const repo = box.repo({ "shared.txt": lines(), "other.txt": "x\n" });
  const colleague = box.clone(box.remoteFor(repo), "colleague");
  repo.git("switch", "-qc", "work");
  const run = repo.start(definition);
  repo.write({ "shared.txt": lines({ 1: "mine" }) }).commit("mine");
  expect(repo.done(run, "first", "--changed", "shared.txt").code).toBe(0);
  const trunkGets = (files) => {
    colleague.write(files).commit("theirs");
    colleague.git("push", "-q");
    repo.git("fetch", "-q");
  };
  return { repo, run, trunkGets };
}

test.each(["rebase", "merge"])(
  "a %s blames the agent for nothing of the trunk's, also in a file that both changed",
  (how) => {
    const { repo, run, trunkGets } = midRun();
    trunkGets({ "shared.txt": lines({ 9: "TODO theirs" }), "other.txt": "TODO\n", "new.txt": "TODO\n" });
    repo.git(how, "-q", "origin/main");
    expect(repo.tgp("check", run, "second").code).toBe(0);
    repo.write({ "shared.txt": lines({ 1: "mine", 5: "TODO mine", 9: "TODO theirs" }) });
    expect(failedNotes(repo.tgp("check", run, "second", "--changed", "shared.txt"))).toEqual([
      expect.stringMatching(/^shared.txt: .*line 6\b/),
    ]);

    repo.git("checkout", "-q", "shared.txt");
    expect(repo.done(run, "second").json.state).toBe("done");
    const blobs = ["HEAD", "origin/main"].map((rev) => repo.git("rev-parse", `${rev}:shared.txt`));
    expect(repo.events(run).at(-1).change).toMatchObject([
      { path: "shared.txt", to: { blob: blobs[0] }, base: { blob: blobs[1] } },
    ]);
  },
);

test("a file that the trunk renamed is followed", () => {
  const { repo, run, trunkGets } = midRun();
  trunkGets({ "shared.txt": null, "moved.txt": lines() });
  repo.git("rebase", "-q", "origin/main");
  expect(repo.done(run, "second").json.state).toBe("done");
  expect(
    repo
      .events(run)
      .at(-1)
      .change.map(({ path }) => path),
  ).toEqual(["moved.txt"]);
});

test("resolving a conflict is the agent's edit, even when it keeps one side whole", () => {
  const { repo, run, trunkGets } = midRun();
  trunkGets({ "shared.txt": lines({ 1: "theirs" }) });
  repo.git("merge", "-q", "-X", "ours", "origin/main");
  expect(failedItems(repo.tgp("check", run, "second"))).toEqual(["shared.txt"]);
});

test("a clean rebase leaves an approval standing", () => {
  const { repo, run, trunkGets } = midRun(flow({ first: ["diff_matches_claims"] }, { ask: ["manual"] }));
  repo.done(run, "ask");
  trunkGets({ "shared.txt": lines({ 9: "theirs" }) });
  repo.git("rebase", "-q", "origin/main");
  expect(repo.tgp("approve", run, "ask").json.state).toBe("done");
});

test("working on main with no remote, committing as it goes, hides nothing", () => {
  const repo = sandbox().repo();
  const run = repo.start(twoStages);
  repo.write({ a: "TODO\n" }).commit("a");
  expect(failedItems(repo.done(run, "first"))).toEqual(["a", "a"]);
  repo.write({ a: "fine\n" }).commit("mend");
  repo.git("switch", "-qc", "side");
  repo.done(run, "first", "--changed", "a");
  repo.write({ b: "x" }).commit("b");
  expect(failedItems(repo.done(run, "second"))).toEqual(["b"]);
});

test("merging the work into a local trunk and checking that out hides nothing", () => {
  const repo = sandbox().repo();
  repo.git("switch", "-qc", "work");
  const run = repo.start(twoStages);
  repo.write({ a: "x" }).commit("a");
  repo.git("switch", "-q", "main");
  repo.git("merge", "-q", "work");
  expect(failedItems(repo.done(run, "first"))).toEqual(["a"]);
});

test("start warns of earlier work that no run covers, and --base brings it under the gates", () => {
  const repo = sandbox().repo();
  repo.git("switch", "-qc", "work");
  const covering = repo.start(flow({ one: [SAID] }));
  repo.write({ gated: "x" }).done(covering, "one");
  repo.write({ ungated: "TODO\n" }).commit("both");

  const plain = repo.tgp("start", repo.workflowFile(twoStages)).json;
  expect(plain.warnings).toEqual([expect.stringContaining("covered by no finished one: ungated.")]);
  expect(repo.events(plain.run_id)[0].inherited).toEqual([
    { path: "gated", run_id: covering },
    { path: "ungated", run_id: null },
  ]);
  expect(repo.tgp("check", plain.run_id, "first").code).toBe(0);
  expect(failedItems(repo.done(repo.start(twoStages, "--base", "main"), "first"))).toEqual([
    "gated",
    "ungated",
    "ungated",
  ]);
  expect(repo.tgp("start", repo.workflowFile(twoStages), "--base", "--all").json.error.code).toBe("NOT_FOUND");
});

test("a run belongs to one worktree until it is released", () => {
  const repo = sandbox().repo();
  repo.git("worktree", "add", "-q", "../linked");
  const linked = repo.in("../linked").write({ "lying-around": "x" });
  const run = repo.start(twoStages);
  expect(linked.tgp("next").json.error.code).toBe("RUN_NOT_FOUND");
  for (const reply of [linked.tgp("next", run), linked.done(run, "first")])
    expect(reply.json.error.code).toBe("WRONG_WORKTREE");
  expect(linked.tgp("status", run).json.state).toBe("work");

  repo.tgp("release");
  expect(openTasks(linked.tgp("next", run))).toEqual(["first"]);
  expect(repo.done(run, "first").json.error.code).toBe("WRONG_WORKTREE");
  expect(linked.done(run, "first").json.report.accepted).toBe(true);
});

test("a file that the trunk renamed is still the one that a lane claimed, and that a task settled", () => {
  const text = "one\ntwo\nthree\nfour\nfive\nsix\n";
  const repo = sandbox().repo({ old: text });
  repo.git("checkout", "-qb", "work");
  const lane = ["diff_matches_claims"];
  const run = repo.start(flow({ a: lane, b: lane }, { keep: [{ type: "unchanged_since", task: "a" }] }));
  repo.write({ old: `${text}seven\n` }).done(run, "a", "--changed", "old");
  repo.commit("work");
  repo.git("checkout", "-q", "main");
  repo.write({ old: null, new: text }).commit("rename");
  repo.git("checkout", "-q", "work");
  repo.git("rebase", "-q", "main");
  expect(repo.done(run, "b").json.report.accepted).toBe(true);
  expect(failedItems(repo.write({ new: "weakened" }).done(run, "keep"))).toEqual(["new"]);
});

test("a merge of the trunk that is not yet committed blames the agent for nothing of the trunk's", () => {
  const repo = sandbox().repo();
  repo.git("checkout", "-qb", "work");
  const run = repo.start(flow({ edit: ["diff_matches_claims"] }));
  repo.write({ mine: "x" }).commit("mine");
  repo.git("checkout", "-q", "main");
  repo.write({ theirs: "x" }).commit("theirs");
  repo.git("checkout", "-q", "work");
  repo.git("merge", "-q", "--no-commit", "main");
  expect(repo.done(run, "edit", "--changed", "mine").json.state).toBe("done");
  expect(repo.events(run).at(-1)).toMatchObject({ base: repo.git("rev-parse", "main"), change: [{ path: "mine" }] });
});
