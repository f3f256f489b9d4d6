import { expect, onTestFinished, test, vi } from "vitest";
import { discover } from "../../src/git/repository.ts";
import { activityOf } from "../../src/server/views/activity.ts";
import { noteAgentCall } from "../../src/store/local.ts";
import { loadRun } from "../../src/store/runs.ts";
import { flow, SAID } from "../support/flows.ts";
import { sandbox } from "../support/sandbox.ts";

test("an agent is idle after five silent minutes with work open, and not while a person is awaited", async () => {
  const folder = sandbox().repo();
  const run = folder.start(flow({ build: [SAID] }));
  const { repo } = discover(folder.dir, folder.env);
  const { state } = await loadRun(repo, run);
  const pass = (minutes) => vi.setSystemTime(Date.now() + minutes * 60_000);
  onTestFinished(() => void vi.useRealTimers());

  pass(6);
  expect(activityOf(repo, state).idle_since).toBeDefined();
  expect(activityOf(repo, { ...state, paused: true }).idle_since).toBeUndefined();
  noteAgentCall(repo, run);
  const called = Date.now();
  pass(4);
  expect(activityOf(repo, state).idle_since).toBeUndefined();
  pass(2);
  expect(Date.parse(activityOf(repo, state).idle_since)).toBeCloseTo(called, -4);
});
