import { expect, test } from "vitest";
import { periodsOf } from "../../../src/app/reading/periods.ts";
import { serving } from "../../support/canvas.ts";
import { flow, node, SAID } from "../../support/flows.ts";
import { finish, recordTeam } from "../../support/record.ts";
import { sandbox } from "../../support/sandbox.ts";

test("stats, the filters of runs and the gates in log tell the same story, warm or cold", async () => {
  const { ours } = recordTeam();
  expect(ours.tgp("stats", "--pretty").stdout).toContain("No runs in this clone");
  const quick = [finish(ours), finish(ours)];
  const run = ours.start("flow");
  ours.done(run, "write");
  const before = ours.tgp("stats").json;
  expect(before).toMatchObject({ runs: 3, done: 2, open: 1, tried: 3, first_try: 2, overrides: { total: 0 } });
  const zoe = ours.with({ GIT_AUTHOR_NAME: "Zoë Lead", GIT_AUTHOR_EMAIL: "zoe@example.com" });
  zoe.tgp("skip", run, "write", "--override", "--reason", "Not needed");
  ours.tgp("next", run);
  ours.done(run, "review");
  ours.tgp("reject", run, "review");

  const stats = ours.tgp("stats").json;
  expect(stats).toMatchObject({
    rework: { failed_reports: 1, rejections: 1 },
    gates: [
      { type: "file_exists", evaluated: 1, failed: 1 },
      { type: "file_exists", evaluated: 2, failed: 0 },
    ],
    workflows: [
      { workflow: "quick", runs: 2, done: 2 },
      { workflow: "flow", runs: 1, open: 1 },
    ],
    overrides: {
      total: 1,
      latest: [{ run_id: run, task: "write", by: "Zoë Lead <zoe@example.com>", reason: "Not needed" }],
    },
  });
  ours.write({ ".git/tgp": null });
  expect(ours.tgp("stats").json).toEqual(stats);
  const canvas = await serving(ours);
  expect((await canvas.get("/api/v1/stats")).json).toEqual(stats);
  expect((await canvas.get("/api/v1/stats?workflow=quick&since=1d")).json).toMatchObject({ runs: 2, people: [] });
  expect((await canvas.get("/api/v1/stats?since=soon")).status).toBe(400);
  expect(ours.tgp("stats", "--since", "0h").json.runs).toBe(0);
  expect(ours.tgp("stats", "--workflow", "quack", "--pretty").stdout).toContain("followed flow, quick.");
  expect(ours.tgp("stats", "--pretty").stdout).toMatch(/First try +67% of 3 tasks[\s\S]*by Zoë Lead on .*: Not needed/);

  const ids = (...flags: string[]) => ours.tgp("runs", ...flags).json.runs.map(({ run_id }) => run_id);
  expect(ids("--state", "done", "--workflow", "quick", "--since", "1d")).toEqual(quick.toReversed());
  expect([ids("--state", "open"), ids("--by", "ZOË"), ids("--overridden")]).toEqual([[run], [run], [run]]);
  expect([ids("--by", "person@"), ids("--by", "person@", "--overridden")]).toEqual([[run], []]);

  const failure = ours.tgp("log", run).json.events.find(({ type }) => type === "gate_failed");
  expect(failure.gates).toMatchObject([
    { type: "file_exists", passed: false, checks: [{ item: "greeting.txt", ok: false }] },
  ]);
});

test("the latest overrides are the latest, whenever their runs began, and a span counts them by their own time", async () => {
  const repo = sandbox().repo();
  const files = { for_each: { param: "files" }, gates: [{ ...SAID, label: "{{item}} changed" }] };
  const daysAgo = (days) =>
    repo.with({ NODE_OPTIONS: `--import=data:text/javascript,{const{now}=Date;Date.now=()=>now()-${days}*864e5}` });
  const skip = (when, run, task) => when.tgp("skip", run, task, "--override", "--reason", "Not now", "--gate", "1");
  const old = daysAgo(30).start(
    { ...flow({ move: files }), params: { files: { default: "a,b,c" } } },
    "--title",
    "Old",
  );
  skip(daysAgo(30), old, "move.1");
  skip(daysAgo(20), daysAgo(20).start(flow({ build: [SAID] }, { ship: [SAID] }), "--title", "Young"), "build");
  skip(repo, old, "move.2");

  const order = ({ overrides }) => overrides.latest.map(({ title, task }) => `${title} ${task}`);
  expect(order(repo.tgp("stats").json)).toEqual(["Old move.2", "Young build", "Old move.1"]);
  const recent = repo.tgp("stats", "--since", "7d").json;
  expect(recent).toMatchObject({
    runs: 0,
    people: [{ overrides: 1 }],
    overrides: { latest: [{ gates: ["<item> changed"] }] },
  });
  expect(order((await (await serving(repo)).get("/api/v1/stats?latest=1")).json)).toEqual(["Old move.2"]);
});

test("it says why runs were blocked", () => {
  const repo = sandbox().repo();
  const once = (gates) => repo.start(flow({ build: { max_attempts: 1, gates } }));
  repo.done(once([node("process.exit(1)", { label: "it builds" })]), "build");
  repo.tgp("fail", once([SAID]), "build", "--error", "No compiler.");
  const asks = once(["manual"]);
  repo.done(asks, "build");
  repo.tgp("reject", asks, "build", "--note", "Too slow.");
  expect(repo.tgp("stats").json.blocks.latest.map(({ cause, detail }) => `${cause}: ${detail}`)).toEqual([
    "rejected: Too slow.",
    "gave_up: No compiler.",
    "gates: it builds",
  ]);
  expect(repo.tgp("stats", "--pretty").stdout).toMatch(/Why runs were blocked +times\n.* 1\n/);
});

test("it knows which runs were merged, however that was done, warm or cold", () => {
  const { ours } = recordTeam();
  const text = (top, bottom) => `${top}\n${"same\n".repeat(10)}${bottom}\n`;
  const push = () => ours.git("push", "-q", "origin", "main");
  ours.write({ "shared.txt": text("top", "bottom") }).commit("Share");
  push();
  const onBranch = (name, files) => {
    ours.git("switch", "-qc", name, "main");
    finish(ours, files, "--title", name);
    ours.commit(name);
    ours.git("switch", "-q", "main");
  };
  for (const name of ["forward", "merged", "left", "undone"]) onBranch(name, { [`${name}.txt`]: name });
  onBranch("squashed", { "shared.txt": text("new top", "bottom"), "new.txt": "new" });
  onBranch("rival", { "shared.txt": text("other top", "bottom") });
  finish(ours, {}, "--title", "no change");
  const titles = () => {
    const { merged, not_merged } = ours.tgp("stats").json.merges;
    return [merged, not_merged].map(({ latest }) =>
      latest
        .map(({ title }) => title)
        .sort()
        .join(" "),
    );
  };
  expect(titles()).toEqual(["", "forward left merged rival squashed undone"]);

  ours.git("merge", "-q", "--ff-only", "forward");
  ours.write({ "shared.txt": text("top", "new bottom"), "undone.txt": "by hand" }).commit("The trunk moves");
  push();
  expect(titles()[0]).toBe("forward");
  ours.git("merge", "-q", "--no-ff", "-m", "Merge", "merged");
  ours.git("merge", "-q", "--squash", "squashed");
  const later = new Date(Date.now() + 7_200_000).toISOString();
  const squash = ours.with({ GIT_COMMITTER_DATE: later }).commit("No trailer");
  push();
  const warm = ours.tgp("stats").json;
  expect(titles()).toEqual(["forward merged squashed", "left rival undone"]);
  expect(warm.merges.merged.latest[0]).toMatchObject({
    commit: squash.slice(0, 12),
    at: later.replace(/\d+Z/, "000Z"),
  });
  expect(ours.tgp("stats", "--pretty").stdout).toMatch(/Merged +3 of 6 finished changes/);
  ours.write({ ".git/tgp": null });
  expect(ours.tgp("stats").json).toEqual(warm);
  ours.git("push", "-qf", "origin", "main~2:main");
  expect(titles()[0]).toBe("forward");
});

test("a person's sign-off or recheck is credited to no agent", () => {
  const repo = sandbox().repo({ ".tgp/config.yaml": "commands: { test: null, lint: null }\n" });
  repo.git("switch", "-qc", "work");
  const run = repo.start(flow({ build: [node("0")] }));
  repo.write({ "a.txt": "one" }).done(run, "build");
  repo.write({ "a.txt": "two" });
  expect(repo.tgp("recheck", run).json.state).toBe("done");
  repo.commit("By hand");
  expect(repo.tgp("signoff").json.state).toBe("done");
  expect(repo.tgp("stats").json.agents).toMatchObject([{ agent: "agent", tasks: 1 }]);
});

test("periods have no gaps, and grow with the time that they span", () => {
  const of = (...dates: string[]) => {
    const { unit, list } = periodsOf(
      dates.map((date) => ({ created: Date.parse(date), state: "done", tried: 1, first_try: 1 })),
    );
    return [unit, list.length, list[0]?.start, list.reduce((sum, { runs }) => sum + runs, 0)];
  };
  expect(of()).toEqual(["day", 0, undefined, 0]);
  expect(of("2027-01-03T00:00Z", "2026-12-31T23:59Z")).toEqual(["day", 4, "2026-12-31", 2]);
  expect(of("2027-03-01", "2027-01-03")).toEqual(["week", 10, "2026-12-28", 2]);
  expect(of("2027-03-01", "2025-11-30")).toEqual(["month", 17, "2025-11-01", 2]);
  expect(of("2027-03-01", "1970-01-01")).toEqual(["month", 60, "2022-04-01", 1]);
});
