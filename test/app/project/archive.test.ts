import { expect, test } from "vitest";
import { pastTime } from "../../../src/app/call/typed-text.ts";
import { ARCHIVE, collect, finish, recordTeam, runRefs } from "../../support/record.ts";
import { tipOf } from "../../support/team.ts";

const NOW = ["prune", "--older-than", "0d"];

test("an archived run opens whole, verifies in a fresh clone, and no other clone brings it back", () => {
  const { box, ours, theirs, remote } = recordTeam();
  ours.git("switch", "-qc", "work");
  const old = finish(ours, { "a.txt": "a\n" });
  ours.commit(`Add a\n\nTgp-Run: ${old}`);
  const unnamed = ours.git("commit-tree", "-m", "Squashed", "-p", "main", "HEAD^{tree}");
  ours.git("push", "-q", "origin", "work", `${unnamed}:refs/heads/squashed`);
  const open = ours.start("quick");
  ours.tgp("sync");
  theirs.tgp("sync");
  const unpushed = theirs.start("quick");
  const log = ours.tgp("log", old).json;

  expect(ours.tgp("prune", "--older-than", "1d", "--remote").json).toMatchObject({ archived: 0, remote_refs: 0 });
  expect(ours.tgp(...NOW, "--remote").json).toMatchObject({ archived: 1, remote: "origin", remote_refs: 1 });
  expect(theirs.tgp("sync").json.runs).toEqual(
    expect.arrayContaining([
      { run_id: old, outcome: "archived" },
      { run_id: unpushed, outcome: "pushed" },
    ]),
  );
  expect(ours.tgp("sync").json.runs).toEqual([{ run_id: unpushed, outcome: "fetched" }]);
  collect(ours, theirs, remote);
  for (const repo of [ours, theirs, remote]) expect(runRefs(repo)).toEqual(["ended.archive", open, unpushed].sort());

  expect(theirs.tgp("log", old.slice(0, -1)).json.events).toEqual(log.events);
  expect(theirs.git("rev-parse", `tgp/runs/ended.archive:${old}`)).toBe(log.events.at(-1).commit);
  expect(ours.tgp("runs").json).toMatchObject({ total: 2, archived: 1 });
  expect(ours.tgp("runs", "--all", "--state", "done").json.runs).toMatchObject([{ run_id: old, archived: true }]);
  expect(ours.tgp("stats").json).toMatchObject({ runs: 3, done: 1 });
  expect(ours.tgp("why", unnamed).json.runs).toMatchObject([{ run_id: old, how: "exact" }]);
  expect(ours.tgp("start", "quick").json.warnings ?? []).not.toContainEqual(expect.stringContaining("a.txt"));
  for (const branch of ["work", "squashed"]) {
    const ci = box.clone(remote, `ci-${branch}`, "--depth=1", "--branch", branch);
    expect(ci.tgp("verify", "--base", "origin/main", "--fetch").json).toMatchObject({
      ok: true,
      runs: [{ run_id: old }],
    });
  }
});

test("without --remote only this clone changes, and its unpushed runs still get out", () => {
  const { ours, theirs, remote } = recordTeam();
  const shared = finish(ours);
  ours.tgp("sync");
  const unpushed = finish(ours);
  expect(ours.tgp(...NOW).json.archived).toBe(2);
  expect(ours.tgp("runs", "--pretty").stdout).toBe("2 archived runs left out: tgp runs --all\n");
  expect([runRefs(ours), runRefs(remote)]).toEqual([["ended.archive"], [shared]]);

  expect(ours.tgp("sync").json).toMatchObject({ runs: [{ run_id: unpushed, outcome: "pushed" }], up_to_date: 1 });
  theirs.tgp("sync");
  expect([runRefs(ours), runRefs(theirs)]).toEqual([["ended.archive"], ["ended.archive", shared]]);
  expect(theirs.tgp("status", unpushed).json.state).toBe("done");

  // As for any run, what the remote has lost is sent again.
  remote.git("update-ref", "-d", ARCHIVE);
  expect(theirs.tgp("sync").json.runs).toEqual([{ run_id: unpushed, outcome: "pushed" }]);
  expect([runRefs(remote), tipOf(remote, unpushed)]).toEqual([["ended.archive", shared], ""]);
});

test("refuses what is no age, and an agent on the remote", () => {
  const now = Date.UTC(2027, 2, 10);
  const ages = ["12h", " 90D ", "2 weeks", "1day", "2027-03-01"].map(
    (text) => (now - pastTime(text, "--x", now)) / 36e5,
  );
  expect(ages).toEqual([12, 2160, 336, 24, 216]);
  for (const text of [
    "",
    "90",
    "3m",
    "-1d",
    "1.5d",
    "2027-02-30",
    "2027-03-11",
    "2027-13-01",
    "1dours",
    "9".repeat(400),
  ]) {
    expect(() => pastTime(text, "--x", now), text).toThrow("--x takes an age");
  }
  const { ours } = recordTeam();
  expect(ours.tgp("prune", "--remote").json.error.code).toBe("USAGE");
  expect(ours.tgp(...NOW, "--remote", "nowhere").json.error.hint).toContain("--remote origin");
  expect(ours.asAgent().tgp(...NOW, "--remote").json.error.code).toBe("HUMAN_ONLY");
});
