// Random commands and edits, through the use cases, on real repositories.
import fc from "fast-check";
import { expect, test } from "vitest";
import { perform } from "../../src/app/table/use-cases.ts";
import { discover } from "../../src/git/repository.ts";
import { readCache } from "../../src/store/cache.ts";
import { readHistory, replayHistory } from "../../src/store/history.ts";
import { loadRun } from "../../src/store/runs.ts";
import { flow, SAID } from "../support/flows.ts";
import { sandbox } from "../support/sandbox.ts";

function driver(repo) {
  const call = (name, input = {}) => perform(name, { cwd: repo.dir, env: repo.env, worker: input.worker }, input);
  return { call, git: discover(repo.dir, repo.env).repo };
}

test("no reply or commit message names a locked task, and replay equals the cached state", async () => {
  const repo = sandbox().repo();
  const { call, git } = driver(repo);
  const ok = { type: "result_matches", pattern: "^ok" };
  const task = (word, keys = {}) => ({
    title: `${word} title`,
    description: `${word} text`,
    max_attempts: 2,
    gates: [ok],
    ...keys,
  });
  const stages = [["aardvark"], ["buffalo", "caribou"], ["dromedary"], ["elephant"], ["flamingo"]];
  const file = repo.workflowFile(
    flow(
      { aardvark: task("aardvark", { skippable: true }) },
      { buffalo: task("buffalo"), caribou: task("caribou", { gates: [ok, "manual"] }) },
      { dromedary: task("dromedary", { when: { changed: ["nothing"] } }) },
      { elephant: task("elephant", { gates: [ok, "manual"], rework: "buffalo" }) },
      { flamingo: task("flamingo") },
    ),
  );
  const names = ["next", "done", "done", "done", "done", "approve", "approve", "next"];
  const rarer = [
    "reject",
    "fail",
    "retry",
    "skip",
    "check",
    "heartbeat",
    "status",
    "log",
    "pause",
    "resume",
    "release",
    "recheck",
  ];
  const step = fc.record({
    name: fc.oneof(
      { arbitrary: fc.constantFrom(...names), weight: 3 },
      { arbitrary: fc.constantFrom(...rarer), weight: 2 },
    ),
    guess: fc.option(fc.constantFrom(...stages.flat(), "unknown"), { freq: 1, nil: undefined }),
    aimed: fc.nat(4),
    worker: fc.constantFrom(undefined, undefined, undefined, undefined, "w2"),
    result: fc.constantFrom("ok", "ok", "ok", "bad"),
  });
  let furthest = 0;

  const holds = async (steps) => {
    const { run_id } = await call("start", { template: file });
    let reached = 1;
    let tip = "";
    for (const { name, guess, aimed, worker, result } of steps) {
      const before = (await loadRun(git, run_id)).state;
      const open = before.tasks.filter(({ status }) => status !== "completed");
      const task_id = aimed > 0 ? open[aimed % open.length]?.id : (guess ?? stages[reached]?.[0]);
      const reply = await call(name, { run_id, task_id, worker, result, error: "stuck", reason: "needless" });
      expect(reply.error?.code).not.toBe("INTERNAL");
      if (name === "pause" || name === "fail") await call(name === "pause" ? "resume" : "retry", { run_id, task_id });

      const now = await loadRun(git, run_id);
      reached = Math.max(reached, now.state.stage);
      const said = JSON.stringify(reply) + (now.tip === tip ? "" : repo.git("log", "--format=%B", now.tip));
      for (const locked of stages.slice(reached).flat()) expect(said).not.toContain(locked);
      tip = now.tip;
    }
    furthest = Math.max(furthest, reached);
    const cached = readCache(git, run_id);
    expect(cached.state).toEqual(replayHistory(run_id, readHistory(git, cached.tip)));
  };
  await fc.assert(fc.asyncProperty(fc.array(step, { minLength: 20, maxLength: 40 }), holds), {
    seed: 20270101,
    numRuns: 12,
  });
  expect(furthest).toBeGreaterThanOrEqual(4);
});

test("a run that is done has no stale held gate and no unapproved protected change", async () => {
  const box = sandbox();
  const good = { type: "regex_in_file", path: "code", pattern: "^good", hold: true };
  const definition = flow(
    { build: [good], tidy: [{ type: "diff_forbids", pattern: "TODO" }] },
    { extra: { skippable: true, gates: [SAID] } },
    { finish: { skippable: true, gates: [SAID] } },
  );
  const edit = fc.oneof(
    fc.record({ code: fc.constantFrom("good 1", "good 2", "good 3", "bad") }),
    fc.record({ notes: fc.constantFrom("fine", "fine too", "TODO", null) }),
    fc.record({ ".github/workflows/ci": fc.constantFrom("strict", "lax", "laxer") }),
  );
  const step = fc.record({
    edits: fc.array(edit, { maxLength: 1 }),
    commit: fc.nat(5),
    name: fc.constantFrom("go", "go", "go", "go", "skip", "reject"),
  });
  let finished = 0;
  let repos = 0;

  const holds = async (steps) => {
    const repo = box.repo({ code: "good", ".github/workflows/ci": "strict" }, `repo-${repos++}`);
    const { call, git } = driver(repo);
    const { run_id } = await call("start", { template: repo.workflowFile(definition) });
    const shown = new Map();
    let approved = "strict";
    for (const { edits, commit, name } of steps) {
      for (const files of edits) repo.write(files);
      if (commit === 0) repo.commit("work");
      const { tasks, state } = await call("next", { run_id });
      const { task_id, status } = tasks[0] ?? {};
      const waiting = status === "awaiting_approval";
      const verb =
        state === "done"
          ? "recheck"
          : status === "failed"
            ? "retry"
            : waiting
              ? name === "reject"
                ? name
                : "approve"
              : name === "skip"
                ? name
                : "done";
      const reply = await call(verb, { run_id, task_id, result: "x", reason: "x" });
      expect(reply.error?.code ?? "NOT_SKIPPABLE").toBe("NOT_SKIPPABLE");
      if (verb === "approve") approved = shown.get(task_id);
      for (const view of [reply.report, reply.recheck])
        if (view) shown.set(view.task_id, repo.read(".github/workflows/ci"));
      if (reply.state !== "done") continue;

      finished++;
      expect(repo.read("code")).toMatch(/^good/);
      expect(repo.has("notes") ? repo.read("notes") : "").not.toContain("TODO");
      expect(["strict", approved]).toContain(repo.read(".github/workflows/ci"));
      expect(replayHistory(run_id, readHistory(git, (await loadRun(git, run_id)).tip)).status).toBe("done");
    }
  };
  await fc.assert(fc.asyncProperty(fc.array(step, { minLength: 10, maxLength: 16 }), holds), {
    seed: 20270101,
    numRuns: Number(process.env.TGP_PROPERTY_RUNS ?? 12),
  });
  expect(finished).toBeGreaterThan(5);
});
