import { expect, test } from "vitest";
import { serving } from "../support/canvas.ts";
import { flow, node, SAID } from "../support/flows.ts";
import { sandbox } from "../support/sandbox.ts";

async function served(workflow: object) {
  const repo = sandbox().repo();
  const run = repo.start(workflow);
  return { repo, run, canvas: await serving(repo), api: `/api/v1/runs/${run}` };
}

test("a skip that names no change takes only files that are on record, and a refusal brings the new diff", async () => {
  const failing = [node("process.exit(1)")];
  const { repo, run, canvas, api } = await served(flow({ first: failing }, { second: failing }, { third: [SAID] }));
  const skip = (task, body = {}) => canvas.post(`${api}/tasks/${task}/skip`, { reason: "False alarm.", ...body });
  repo.write({ "a.txt": "reported\n" }).done(run, "first");
  expect((await skip("first")).status).toBe(200);

  repo.write({ "b.txt": "never reported\n" });
  const { status, json } = await skip("second");
  expect([status, json.error.code]).toEqual([409, "STALE_REPORT"]);
  expect(json.review.unreported).toMatchObject([{ path: "b.txt", hunks: "@@ -0,0 +1 @@\n+never reported" }]);
  repo.write({ "b.txt": "moved again\n" });
  const again = await skip("second", { asked: json.review.asked });
  expect(again.json.review.files).toMatchObject([{ path: "a.txt" }, { hunks: expect.stringContaining("moved again") }]);
  expect((await skip("second", { asked: again.json.review.asked })).status).toBe(200);
});

test("an approval that names no report is held to the one that the API last showed, and warns of later edits", async () => {
  const { repo, run, canvas, api } = await served(
    flow({ build: { max_attempts: 5, gates: ["manual"] } }, { ship: [SAID] }),
  );
  const rule = (name) => canvas.post(`${api}/tasks/build/${name}`);
  repo.write({ "a.txt": "first\n" }).done(run, "build");
  await canvas.get(`${api}/diff`);
  repo.tgp("reject", run, "build");
  repo.write({ "a.txt": "second\n" }).done(run, "build");
  expect((await rule("approve")).json).toMatchObject({
    error: { code: "STALE_REPORT" },
    review: { since: { files: [{ hunks: "@@ -1 +1 @@\n-first\n+second" }] } },
  });

  await canvas.get(api);
  expect((await rule("reject")).status).toBe(200);
  repo.done(run, "build");
  repo.write({ "late.txt": "" });
  expect((await rule("approve")).json.warnings).toEqual([expect.stringContaining("late.txt")]);
});

test("a failed attempt's diff holds the agent's edits, and neither the trunk's nor another lane's", async () => {
  const text = (top, bottom) => `${top}\n${"same\n".repeat(10)}${bottom}\n`;
  const repo = sandbox().repo({ "both.txt": text("top", "bottom") });
  repo.git("switch", "-qc", "work");
  const run = repo.start(flow({ first: [SAID] }, { fix: [node("process.exit(1)")], other: [SAID] }));
  repo.done(run, "first");
  repo.git("switch", "-q", "main");
  repo.write({ "TRUNK.md": "theirs\n", "both.txt": text("trunk's top", "bottom") }).commit("Move the trunk");
  repo.git("switch", "-q", "work");
  repo.git("merge", "-q", "main");
  repo.write({ "both.txt": text("trunk's top", "agent's bottom"), "other.txt": "another lane's\n" });
  repo.done(run, "fix", "--changed", "both.txt");
  const canvas = await serving(repo);
  const attempt = async (task) => (await canvas.get(`/api/v1/runs/${run}/diff?task=${task}&attempt`)).json;
  repo.write({ "both.txt": "written since\n" });
  expect((await attempt("fix")).files).toMatchObject([{ path: "both.txt", added: 1, removed: 1 }]);

  repo.tgp("fail", run, "other", "--error", "Cannot.");
  expect(await attempt("other")).toMatchObject({
    is_worktree: true,
    files: [{ path: "both.txt" }, { path: "other.txt" }],
  });
});

test("a rename counts once, a small change to a huge file is shown, and a distant NUL does not hide a change", async () => {
  const [huge, lines] = ["a line of a lock file\n".repeat(80_000), "line\n".repeat(20)];
  const repo = sandbox().repo({ "big.lock": `one\n${huge}`, "nul.txt": `one\n${lines}\0\n`, "old.txt": lines });
  const run = repo.start(flow({ build: ["manual"] }));
  repo.write({ "big.lock": `two\n${huge}`, "nul.txt": `two\n${lines}\0\n`, "old.txt": null, "new.txt": lines });
  repo.done(run, "build");
  const [canvas, api] = [await serving(repo), `/api/v1/runs/${run}`];
  const { files } = (await canvas.get(`${api}/diff?renames`)).json;
  expect([files.length, (await canvas.get(`${api}?tasks=1`)).json.changed_files]).toEqual([3, 3]);
  expect(files[0]).toMatchObject({ added: 1, removed: 1, hunks: expect.stringContaining("-one\n+two") });
  const pairs = [files[0], files[2]].map(({ path, blobs }) => ({ path, ...blobs }));
  expect((await canvas.post(`${api}/compare`, { pairs, whole: true })).json.files).toMatchObject([
    { unread: "large" },
    { hunks: expect.stringMatching(/\+two[\s\S]*\\u0000/) },
  ]);
  expect((await canvas.post(`${api}/compare`, { pairs: [{ path: "a", from: "--all" }] })).status).toBe(400);
});

test("a search finds an archived run, and a start is refused where its glob matches nothing", async () => {
  const repo = sandbox().repo({
    ".tgp/workflows/each.yaml": JSON.stringify({
      ...flow({ move: { for_each: { files: "{{files}}" }, gates: [SAID] } }),
      id: "each",
      params: { files: { required: true } },
    }),
  });
  const run = repo.start(flow({ build: [SAID] }), "--title", "Long ago");
  repo.done(run, "build");
  const canvas = await serving(repo);
  repo.tgp("prune", "--older-than", "0d");
  const found = async (query) => (await canvas.get(`/api/v1/runs?q=${query}`)).json.runs;
  expect([await found(""), await found("long")]).toMatchObject([[], [{ run_id: run, archived: true }]]);

  const start = (files) => canvas.post("/api/v1/runs", { template: "each", params: { files }, claim: false });
  expect((await start("srcc/**")).json.error).toMatchObject({
    code: "BAD_PARAM",
    message: expect.stringContaining("srcc/**"),
  });
  expect((await start(".tgp/**")).status).toBe(201);
});

test("what the page is sent does not grow with the run, and a script still gets all of it", async () => {
  const passed = (_, index) => ({ [`t${1000 + index}`]: { when: { changed: ["none"] }, gates: [{ ...SAID }] } });
  const long = (tasks) => flow(...Array.from({ length: tasks }, passed), { last: [SAID] });
  const { repo, run, canvas } = await served(long(100));
  const longer = repo.start(long(1300));
  const event = async (id, query) => (await (await canvas.stream(`/api/v1/runs/${id}/events${query}`)).until()).data;
  const [short, windowed] = [await event(run, "?tasks=60"), await event(longer, "?tasks=60")];
  expect(JSON.stringify(windowed).length).toBeLessThan(1.02 * JSON.stringify(short).length);
  expect(windowed).toMatchObject({ left_out: { before: 1241, after: 0 }, totals: { gates: 1301, more_caveats: 1292 } });
  expect((await event(longer, "")).stages).toHaveLength(1301);
});

test("a paused run needs a person, search takes states as shown and no accents, and a rejection is a failed attempt", async () => {
  const asks = flow({ build: ["manual"] });
  const { repo, run, canvas, api } = await served(asks);
  repo.done(run, "build");
  const paused = repo.start(asks, "--title", "Résumé upload");
  repo.tgp("pause", paused);
  const ids = async (query) => (await canvas.get(`/api/v1/runs/?${query}`)).json.runs.map(({ run_id }) => run_id);
  expect(await ids("group=needs_person")).toEqual([paused, run]);
  expect(await ids("q=resume")).toEqual([paused]);
  expect(await ids("q=Awaiting+approval")).toEqual([run]);
  await canvas.post(`${api}/tasks/build/reject`);
  expect(await ids("q=in+progress")).toEqual([run]);
  expect((await canvas.get(`${api}?tasks=1`)).json.totals.failed_attempts).toBe(1);
});

test("a gate that passed earlier is not shown as passing once it has been overridden on later files", async () => {
  const gates = [node("process.exit(Number(fs.existsSync('broken')))", { label: "it works", hold: true })];
  const { repo, run, canvas, api } = await served(flow({ first: gates }, { second: gates }, { review: ["manual"] }));
  repo.done(run, "first");
  repo.write({ broken: "" }).done(run, "second");
  repo.tgp("skip", run, "second", "--override", "--reason", "Known.");
  expect((await canvas.get(`${api}?tasks=9`)).json.totals).toMatchObject({
    proofs: [],
    caveats: [{ kind: "override" }, { kind: "waived", task_id: "first" }],
  });
});

test("an override stays in the review after its task has been opened again", async () => {
  const { repo, run, canvas, api } = await served(
    flow({ build: [SAID] }, { review: { rework: "build", gates: ["manual"] } }),
  );
  const skips = async () => (await canvas.get(`${api}/tasks/review/review`)).json.skips;
  repo.tgp("skip", run, "build", "--override", "--reason", "In a hurry.");
  repo.tgp("next", run);
  repo.done(run, "review");
  expect(await skips()).toMatchObject([{ title: "build", reason: "In a hurry." }]);
  repo.tgp("reject", run, "review");
  repo.tgp("next", run);
  for (const task of ["build", "review"]) repo.done(run, task);
  expect(await skips()).toMatchObject([{ title: "An earlier round of build", reason: "In a hurry." }]);
});
