import { expect, test } from "vitest";
import { serving, TOKEN } from "../support/canvas.ts";
import { flow, SAID } from "../support/flows.ts";
import { sandbox } from "../support/sandbox.ts";
import { lacks, NEWER_GIT, PATH_WITH_NEWER_GIT } from "../support/tools.ts";

const STEPS = flow({ a: [SAID] }, { b: [SAID] }, { c: [SAID] }, { d: [SAID] });

/** The server starts before the repository has any run, and so before it has their folder. */
async function expectUpdates(repo, env = {}) {
  const canvas = await serving(repo.with(env));
  const list = await canvas.stream("/api/v1/runs/stream");
  expect(await list.until()).toMatchObject({ event: "runs", data: { total: 0 } });
  const run = repo.start(STEPS);
  await list.until(({ total }) => total === 1);
  const streams = await Promise.all([1, 2].map(() => canvas.stream(`/api/v1/runs/${run}/events`)));

  for (const [index, task] of ["a", "b", "c"].entries()) {
    repo.done(run, task);
    for (const stream of streams) {
      const { event, data } = await stream.until(({ progress }) => progress.completed === index + 1);
      expect([event, data.commit]).toEqual(["snapshot", repo.git("rev-parse", `tgp/runs/${run}`)]);
    }
    await list.until(({ runs }) => runs[0].progress.completed === index + 1);
    repo.git("pack-refs", "--all");
  }
  repo.git("update-ref", "-d", `refs/tgp/runs/${run}`);
  await list.until(({ total }) => total === 0);
  await expect(streams[0].until(() => false)).rejects.toThrow("ended");
}

test("updates keep coming after pack-refs", () => expectUpdates(sandbox().repo()));

test.skipIf(lacks(NEWER_GIT))("updates keep coming on reftable", async () => {
  const box = sandbox();
  box.env.PATH = PATH_WITH_NEWER_GIT;
  await expectUpdates(box.repo(undefined, "repo", ["--ref-format=reftable"]));
});

test("where no file event arrives, the poll brings the updates", () =>
  expectUpdates(sandbox().repo(), { CHOKIDAR_USEPOLLING: "1", CHOKIDAR_INTERVAL: "3600000" }));

test("a run that arrives by sync appears and moves on, with its paths but not its unpushed content", async () => {
  const box = sandbox();
  const theirs = box.repo();
  const ours = box.clone(box.remoteFor(theirs), "ours");
  const canvas = await serving(ours);
  const list = await canvas.stream("/api/v1/runs/stream");
  const run = theirs.start(STEPS);
  for (const clone of [theirs, ours]) clone.tgp("sync");
  expect((await list.until(({ total }) => total === 1)).data.runs[0].run_id).toBe(run);

  const stream = await canvas.stream(`/api/v1/runs/${run}/events`);
  theirs.write({ "new.txt": "text\n" }).done(run, "a");
  ours.tgp("sync");
  await stream.until(({ progress }) => progress.completed === 1);
  expect((await canvas.get(`/api/v1/runs/${run}/diff`)).json.files).toMatchObject([
    { path: "new.txt", unread: "missing" },
  ]);
});

test("a ref that is moved to another history is read afresh", async () => {
  const repo = sandbox().repo();
  const run = repo.start(STEPS);
  repo.done(run, "a");
  const canvas = await serving(repo);
  const stream = await canvas.stream(`/api/v1/runs/${run}/events`);
  repo.git("update-ref", `refs/tgp/runs/${run}`, `refs/tgp/runs/${run}~`);
  repo.tgp("pause", run);
  const { data } = await stream.until(({ state }) => state === "paused");
  expect(data.events.map(({ type }) => type)).toEqual(repo.events(run).map(({ type }) => type));
});

test("a HEAD request for a stream is answered, and harms no other", async () => {
  const repo = sandbox().repo();
  const canvas = await serving(repo);
  const headers = { Authorization: `Bearer ${TOKEN}` };
  const head = await fetch(`${canvas.url}/api/v1/runs/stream`, { method: "HEAD", headers });
  expect(head.headers.get("content-type")).toMatch(/^text\/event-stream/);
  expect(await (await canvas.stream("/api/v1/runs/stream")).until()).toMatchObject({ event: "runs" });
  expect(canvas.output.stderr).toBe("");
});
