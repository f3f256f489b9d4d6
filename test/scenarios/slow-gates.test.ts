import { expect, test, vi } from "vitest";
import { flow, node, openTasks, SAID } from "../support/flows.ts";
import { sandbox, WINDOWS } from "../support/sandbox.ts";

/** Notes its own and its evaluator's process id, then waits until the test gives it an exit code. */
const HELD_UP = `
  const fs = require("fs"), home = process.env.HOME;
  fs.appendFileSync(home + "/started", process.pid + " " + process.ppid + "\\n");
  setInterval(() => { if (fs.existsSync(home + "/exit")) process.exit(Number(fs.readFileSync(home + "/exit", "utf8") || 9)); }, 20);`;

const until = (condition) => vi.waitFor(condition, { timeout: 30_000, interval: 50 });

function slowRun(settings = {}) {
  const repo = sandbox().repo();
  const home = repo.in(repo.box.home);
  const run = repo.start({
    settings,
    ...flow({ slow: [node(HELD_UP, { label: "the suite", hold: false })] }, { end: [SAID] }),
  });
  const starts = () =>
    home
      .read("started")
      .trim()
      .split("\n")
      .map((line) => line.split(" ").map(Number));
  const finish = (code) =>
    home.write({ "exit.tmp": String(code) }).exec(process.execPath, ["-e", 'fs.renameSync("exit.tmp", "exit")']);
  const isRunning = (pid) =>
    !/^Z?$/.test(
      repo
        .exec("ps", ["-o", "stat=", "-p", String(pid)])
        .stdout.trim()
        .slice(0, 1),
    );
  const types = () => repo.events(run).map((event) => event.type);
  // The file is empty for a moment before its first line is written.
  const begun = () => until(() => expect(starts()[0]).toHaveLength(2)).then(() => starts()[0]);
  return { repo, run, starts, finish, isRunning, types, begun };
}

test("done answers checking, and sending it again is one evaluation and one attempt (field fault 14)", async () => {
  const { repo, run, starts, finish, begun } = slowRun();
  const first = repo.done(run, "slow", "--wait", "0");
  expect([first.code, first.json.state, first.json.retry_after_s]).toEqual([4, "checking", 1]);
  await begun();
  expect(repo.tgp("status").json).toMatchObject({
    state: "checking",
    checking: { task_id: "slow", gate: "the suite" },
  });
  expect(repo.done(run, "slow", "--wait", "0.1").code).toBe(4);
  const again = repo.spawn("done", run, "slow", "--result", "did it");
  finish(1);
  expect((await again.ended).json).toMatchObject({ state: "gate_failed", tasks: [{ attempts: 1 }] });
  expect(starts()).toHaveLength(1);
});

test.each([
  [0, "work"],
  [1, "gate_failed"],
])("a caller that was killed gets the answer (exit %i) when it asks again", async (code, state) => {
  const { repo, run, starts, finish, types, begun } = slowRun();
  const { child, ended } = repo.spawn("done", run, "slow", "--result", "did it");
  await begun();
  child.kill("SIGKILL");
  await ended;
  finish(code);
  await until(() => expect(types()).toContain("task_reported"));
  expect(repo.done(run, "slow").json).toMatchObject({ state, report: { task_id: "slow" } });
  expect(starts()).toHaveLength(1);
});

test("next waits on the evaluation, and gives its report", async () => {
  const { repo, run, finish } = slowRun();
  repo.done(run, "slow", "--wait", "0");
  const next = repo.spawn("next");
  finish(0);
  const reply = await next.ended;
  expect([reply.json.report.accepted, openTasks(reply)]).toEqual([true, ["end"]]);
});

test.skipIf(WINDOWS)("an evaluator that died costs no attempt and leaves no process", async () => {
  const { repo, run, finish, isRunning, begun } = slowRun();
  const { ended } = repo.spawn("done", run, "slow", "--result", "did it");
  const [gate, evaluator] = await begun();
  process.kill(evaluator, "SIGKILL");
  expect((await ended).json).toMatchObject({ error: { code: "INTERRUPTED" }, tasks: [{ attempts: 0 }] });
  await until(() => expect(isRunning(gate)).toBe(false));
  finish(0);
  expect(repo.done(run, "slow").json.report.accepted).toBe(true);
});

test.skipIf(WINDOWS).each(["Ctrl-C", "abort"])("%s ends the gate, at no attempt", async (how) => {
  const { repo, run, isRunning, types, begun } = slowRun();
  const { child, ended } = repo.spawn("done", run, "slow", "--result", "did it");
  const [gate] = await begun();
  if (how === "abort") repo.tgp("abort");
  else child.kill("SIGINT");
  expect((await ended).json.state).toBe("rejected");
  await until(() => expect(isRunning(gate)).toBe(false));
  expect(types()).not.toContain("task_reported");
});

test("the lease is kept while a gate runs", async () => {
  const { repo, run, finish, types } = slowRun({ lease_s: 1 });
  repo.done(run, "slow", "--wait", "0");
  await until(() => expect(types().filter((type) => type === "lease_renewed").length).toBeGreaterThan(1));
  finish(0);
  expect(repo.tgp("next").json.report.accepted).toBe(true);
});

test("next --wait returns when a person has decided", async () => {
  const repo = sandbox().repo();
  const run = repo.start(flow({ ask: ["manual"] }, { end: [SAID] }));
  repo.done(run, "ask");
  expect(repo.tgp("next", "--wait", "0.2").json.state).toBe("awaiting_approval");
  const waiting = repo.spawn("next", "--wait", "100");
  repo.tgp("approve", run, "ask");
  expect(openTasks(await waiting.ended)).toEqual(["end"]);
});

test("two workers' slow lanes end in either order without a lost edit", async () => {
  const repo = sandbox().repo();
  const lane = ["diff_matches_claims", node(HELD_UP, { hold: false })];
  const run = repo.start(flow({ a: lane, b: lane }, { end: ["diff_matches_claims"] }), "--worker", "a");
  repo.tgp("next", run, "--worker", "b");
  repo.write({ a: "x", b: "x" });
  const calls = ["a", "b"].map(
    (id) => repo.spawn("done", run, id, "--worker", id, "--result", "x", "--changed", id).ended,
  );
  const home = repo.in(repo.box.home);
  await until(() => expect(home.read("started").trim().split("\n")).toHaveLength(2));
  home.write({ "exit.tmp": "0" }).exec(process.execPath, ["-e", 'fs.renameSync("exit.tmp", "exit")']);
  const replies = await Promise.all(calls);
  expect(replies.map((reply) => reply.json.report.accepted)).toEqual([true, true]);
  const holder = replies.find((reply) => openTasks(reply).includes("end")).json.worker;
  expect(repo.done(run, "end", "--worker", holder).json.state).toBe("done");
  expect(
    repo
      .events(run)
      .at(-1)
      .change.map(({ path }) => path),
  ).toEqual(["a", "b"]);
});
