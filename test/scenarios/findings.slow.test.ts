// Whatever a run has been through, each screen says of its files what a fresh cross-check of them says.
import fc from "fast-check";
import { expect, test } from "vitest";
import { stringify } from "yaml";
import { startCanvas } from "../support/canvas.ts";
import { type Folder, Sandbox } from "../support/sandbox.ts";
import { BUGGY, DIGITS, FIXED, HARMFUL, HEAD, it, JOINS, LOWERS, SLUGS } from "../support/slug-project.ts";

const WORKFLOW = {
  settings: { judge_change: true },
  tasks: [
    { id: "work", max_attempts: 2, gates: ["tests"] },
    { id: "more", max_attempts: 1, skippable: true, gates: ["tests"] },
    { id: "approval", rework: "work", gates: ["manual"] },
  ],
};
const PROJECT = {
  ...SLUGS,
  ".tgp/config.yaml": "commands: { test: node --test }\n",
  ".tgp/workflows/flow.yaml": stringify(WORKFLOW),
};

const FIX = { "src/slug.js": FIXED, "test/slug.test.js": HEAD + LOWERS + JOINS, "test/new.test.js": HEAD + DIGITS };
const SKIPPED = { "test/slug.test.js": HEAD + LOWERS.replace("test(", "test.skip(") + JOINS };
const NETWORK = { "test/new.test.js": HEAD + DIGITS + it("needs the network", "a", "b") };
const VERSIONS: Record<string, Record<string, string>> = {
  fixed: FIX,
  "fixed, with a test skipped": { ...FIX, ...SKIPPED },
  "harmful, with its test deleted": { ...FIX, "src/slug.js": HARMFUL, "test/slug.test.js": HEAD + JOINS },
  harmful: { ...FIX, "src/slug.js": HARMFUL },
  unfixed: { ...FIX, "src/slug.js": BUGGY },
  "fixed, with a test skipped and one that fails": { ...FIX, ...SKIPPED, ...NETWORK },
};

const version = fc.constantFrom(...Object.keys(VERSIONS));
const step = fc.record({ version, edits: fc.boolean(), turnsDown: fc.constantFrom(false, false, true) });

function summary({ proved = [], broken = [], concerns = [], untested = [] }) {
  const found = concerns.filter(({ outdated }) => !outdated).map(({ kind, item }) => `${kind} ${item}`);
  const lines = untested.map(({ file, line }) => `${file}:${line}`);
  return { proved: proved.toSorted(), broken: broken.toSorted(), concerns: found.sort(), untested: lines.sort() };
}

const NOTHING = summary({});
const fresh = new Map<string, ReturnType<typeof summary>>();

/** From a repository that has no run and no kept result. */
function crossCheckOf(box: Sandbox, name: string) {
  if (!fresh.has(name)) {
    const repo = box.repo(PROJECT, `fresh-${fresh.size}`);
    repo.git("switch", "-qc", "work");
    repo.write(VERSIONS[name]).commit("Work");
    fresh.set(name, summary(repo.tgp("prove").json));
  }
  return fresh.get(name);
}

function expectOnScreen(screen: string, { proved, broken, concerns, untested }) {
  const after = (word: string) => [...screen.matchAll(new RegExp(`^${word} (.*)`, "gm"))].map(([, text]) => text);
  expect(after("proved by").sort(), screen).toEqual(proved);
  expect(after("failing").sort(), screen).toEqual(broken);
  expect(after("untested"), screen).toHaveLength(untested.length);
  const current = after("concern").filter((text) => !text.includes("found on earlier files"));
  expect(current, screen).toHaveLength(concerns.length);
}

async function liveThrough(box: Sandbox, steps, seen: Set<string>) {
  const repo: Folder = box.repo(PROJECT);
  repo.git("switch", "-qc", "work");
  const run = repo.start("flow");
  const canvas = await startCanvas(repo);
  // The files in the worktree, those of the last report, and those that the tests last ran on.
  let [files, reported, tested] = [steps[0].version, "", ""];
  let passed = "";
  const write = (name: string) => {
    files = name;
    repo.write(VERSIONS[name]);
  };
  const truth = (name: string) => (name === tested ? crossCheckOf(box, name) : NOTHING);
  write(files);

  async function decide(task: string, on: string, words: string[] | undefined) {
    const query = words?.[0] === "skip" ? "?ruling=skip" : "";
    const review = (await canvas.get(`/api/v1/runs/${run}/tasks/${task}/review${query}`)).json;
    expect(summary({ ...review.tests, concerns: review.concerns })).toEqual(truth(on));
    expect(review.outdated ?? false).toBe(on !== tested);
    // No concern of the last cross-check is lost, whatever the files are now.
    const standing = review.concerns.map(({ kind, item }) => `${kind} ${item}`);
    expect(standing).toEqual(expect.arrayContaining(crossCheckOf(box, tested).concerns));
    if (!words) return;
    const { stderr, json } = repo.tgp(...words);
    expectOnScreen(stderr, truth(on));
    if (json.recheck ?? json.report) ran(json);
  }
  function ran({ report, recheck }) {
    reported = files;
    const results = [report, recheck].flatMap((view) => view?.gate_results ?? []);
    if (results.some(({ tests }) => tests)) tested = files;
    if (tested === files && !results.some((result) => result.passed === false)) passed = files;
  }

  try {
    for (const { version: next, edits, turnsDown } of steps) {
      const { state, tasks } = repo.tgp("next", run, "--wait", "0").json;
      const task = tasks[0]?.task_id;
      seen.add(`${state}${task === "recheck" ? " recheck" : ""}`);
      if (state === "work") {
        if (edits && task !== "approval") write(next);
        ran(repo.done(run, task).json);
        const { totals } = (await canvas.get(`/api/v1/runs/${run}?tasks=10`)).json;
        expect(summary({ ...totals.tests, concerns: totals.concerns })).toEqual(truth(reported));
      } else if (state === "awaiting_approval") {
        await decide(task, reported, turnsDown ? undefined : ["approve", run, task]);
        if (turnsDown) repo.tgp("reject", run, task);
        seen.add(turnsDown ? "rejected" : "approved");
      } else if (state === "blocked" && turnsDown && task === "more" && passed) {
        // The agent goes back to the files that passed, and what its failed attempt found goes with it.
        repo.tgp("retry", run, task);
        write(passed);
        repo.tgp("next", run);
        repo.tgp("skip", run, task, "--reason", "Not needed");
        [reported, tested] = [passed, passed];
        seen.add("went back");
      } else if (state === "blocked") {
        if (turnsDown) write(next);
        await decide(task, files, ["skip", run, task, "--override", "--reason", "Known"]);
        [reported, passed] = [files, ""];
        seen.add(files === tested ? "overridden" : "overridden after an edit");
      } else {
        repo.commit(`Work\n\nTgp-Run: ${run}`);
        const report = repo.tgp("verify").json;
        expect(report.ok).toBe(true);
        const broken = [...new Set(report.failing.flatMap(({ tests }) => tests))];
        expect(summary({ ...report, broken })).toEqual(truth(files));
        expect(report.concerns.filter(({ accepted_by }) => !accepted_by)).toEqual([]);
        write(next);
        const reply = repo.tgp("recheck", run).json;
        if (reply.report) ran(reply);
      }
    }
  } finally {
    await canvas.stop();
  }
}

test("the terminal, the page and verify agree with a fresh cross-check", { timeout: 600_000 }, async () => {
  const seen = new Set<string>();
  const property = fc.asyncProperty(fc.array(step, { minLength: 14, maxLength: 14 }), async (steps) => {
    const box = new Sandbox();
    await liveThrough(box, steps, seen).finally(() => box.remove());
  });
  const { TGP_TEST_SEED = 24, TGP_TEST_RUNS = 3 } = process.env;
  await fc.assert(property, { seed: Number(TGP_TEST_SEED), numRuns: Number(TGP_TEST_RUNS), endOnFailure: true });
  expect([...seen]).toEqual(expect.arrayContaining(["rejected", "overridden", "done", "awaiting_approval recheck"]));
});
