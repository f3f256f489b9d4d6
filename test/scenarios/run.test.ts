import fs from "node:fs";
import isomorphicGit from "isomorphic-git";
import { expect, test } from "vitest";
import { failedItems, flow, node, openTasks, SAID } from "../support/flows.ts";
import { sandbox, TGP } from "../support/sandbox.ts";

const written = { type: "file_exists", path: "out.txt", min_bytes: 3, hint: "Write three bytes." };
const gated = flow({ write: [written] }, { ask: [SAID, "manual"] });

function finished() {
  const repo = sandbox().repo();
  const run = repo.start(gated, "--title", "Write it");
  repo.write({ "out.txt": "x" }).done(run, "write");
  repo.write({ "out.txt": "xyz" }).done(run, "write", "--changed", "out.txt");
  repo.done(run, "ask");
  repo.tgp("approve", run, "ask", "--note", "Looks right");
  return { repo, run };
}

test("an agent is refused, corrects its work, waits for a person and finishes", () => {
  const repo = sandbox().repo();
  const agent = repo.asAgent();
  const run = agent.start(gated);

  const refused = agent.done(run, "write");
  expect(refused.code).toBe(3);
  expect(refused.json).toMatchObject({ tgp: 1, state: "gate_failed", report: { accepted: false, gate_failed: true } });
  expect(refused.json.instruction).toContain("file_exists / out.txt: does not exist");
  expect(refused.json.instruction).toContain("Write three bytes.");
  expect(agent.tgp("next").json.tasks[0].last_gate[0].checks).toEqual([
    { item: "out.txt", ok: false, note: "does not exist" },
  ]);

  expect(openTasks(agent.write({ "out.txt": "xyz" }).done(run, "write"))).toEqual(["ask"]);
  const waiting = agent.done(run, "ask");
  expect(waiting.json).toMatchObject({
    state: "awaiting_approval",
    report: { gate_results: [{ passed: true }, { passed: null }] },
  });
  expect(waiting.json.instruction).not.toContain("tgp approve");
  expect(repo.tgp("approve", run.slice(0, -2), "ask").json.state).toBe("done");
  expect(agent.tgp("status").json.history.map((task) => task.status)).toEqual(["completed", "completed"]);
});

test("a reviewer reads the run in git log, and git branch stays clean", () => {
  const { repo, run } = finished();
  expect(repo.git("log", "--reverse", "--format=%s", `tgp/runs/${run}`).split("\n")).toEqual([
    "start flow: Write it",
    "write: failed 1 of 1 gate, attempt 1/3",
    "write: passed 1 gate",
    "ask: passed 1 gate; waits for a person",
    "ask: approved by Test Person; run complete",
  ]);
  expect(repo.git("log", `tgp/runs/${run}`)).toContain("FAIL out.txt: is a file of 1 byte, expected at least 3");
  expect(repo.git("log", "--format=", "--name-status", `tgp/runs/${run}`).replace(/^A\t.*\n?/gm, "")).toBe("");
  expect(repo.git("branch", "-a")).toBe("* main");
  expect(repo.tgp("log").json.events.map((event) => event.type)).toEqual(repo.events(run).map((event) => event.type));
  expect(repo.events(run).at(-1).change).toEqual([
    { path: "out.txt", to: { mode: "100644", blob: repo.git("hash-object", "out.txt") }, base: null },
  ]);
});

test("isomorphic-git finds the same events", async () => {
  const { repo, run } = finished();
  const where = { fs, dir: repo.dir };
  const oid = await isomorphicGit.resolveRef({ ...where, ref: `refs/tgp/runs/${run}` });
  const paths = await isomorphicGit.listFiles({ ...where, ref: oid });
  expect([paths[0], paths.at(-1)]).toEqual(["events/000/000001-run_started.json", "workflow.yaml"]);
  const blobs = await Promise.all(
    paths.slice(0, -1).map((filepath) => isomorphicGit.readBlob({ ...where, oid, filepath })),
  );
  const events = blobs.map(({ blob }) => JSON.parse(Buffer.from(blob).toString()));
  expect(events).toEqual(repo.events(run));
  expect(events[0].format).toBe(3);
});

test("calls that change nothing write no commit", () => {
  const repo = sandbox().repo();
  const run = repo.start(gated);
  const tip = repo.git("rev-parse", `tgp/runs/${run}`);
  const checked = repo.tgp("check", run, "write");
  expect([checked.code, failedItems(checked), checked.json.tasks[0].attempts]).toEqual([3, ["out.txt"], 0]);
  expect(repo.write({ "out.txt": "xyz" }).tgp("check", run, "write").json.report).toMatchObject({
    accepted: false,
    dry_run: true,
  });
  for (const args of [["next"], ["status"], ["log"], ["done", run, "write"], ["done", run, "ask", "--result", "x"]])
    repo.tgp(...args);
  expect(repo.git("rev-parse", `tgp/runs/${run}`)).toBe(tip);
});

test("no other command closes a gated task, and an agent may use no human control (field fault 3)", () => {
  const repo = sandbox().repo();
  const run = repo.start(gated);
  const codes = (who, calls) => calls.map((args) => who.tgp(...args).json.error?.code);
  const open = [
    ["skip", run, "write", "--reason", "x"],
    ["approve", run, "write"],
    ["retry", run, "write"],
    ["recheck", run],
    ["resume", run],
  ];
  expect(codes(repo, open)).toEqual([
    "NOT_SKIPPABLE",
    "NOT_AWAITING_APPROVAL",
    "NOT_FAILED",
    "BAD_RUN_STATE",
    "BAD_RUN_STATE",
  ]);
  const human = [
    ...["approve", "reject", "retry"].map((name) => [name, run, "write"]),
    ...["pause", "resume", "abort", "release"].map((name) => [name, run]),
    ["skip", run, "write", "--override", "--reason", "x"],
    ["signoff"],
  ];
  expect(new Set(codes(repo.asAgent(), human))).toEqual(new Set(["HUMAN_ONLY"]));
  expect(repo.events(run).at(-1).type).toBe("task_leased");
});

test("params and outputs reach later tasks, and editing the workflow changes no open run", () => {
  const repo = sandbox().repo();
  const file = repo.workflowFile({
    params: { site: { required: true } },
    ...flow(
      { name: { outputs: ["file"], gates: [SAID] } },
      {
        make: {
          description: "Save {{site}} as {{tasks.name.outputs.file}}",
          gates: [{ type: "file_exists", path: "{{tasks.name.outputs.file}}" }],
        },
      },
    ),
  });
  expect(repo.tgp("start", file).json.error.code).toBe("PARAM_REQUIRED");
  expect(repo.tgp("start", file, "--param", "sight=x").json.error.code).toBe("UNKNOWN_PARAM");
  const run = repo.start(file, "--param", "site=a={{tmp}}");
  fs.writeFileSync(file, "tasks: []");
  expect(repo.done(run, "name").json.error.code).toBe("OUTPUT_REQUIRED");
  expect(repo.done(run, "name", "--output", "file").json.error.code).toBe("BAD_OUTPUT");
  expect(repo.done(run, "name", "--output", "file=p.html").json.tasks[0].description).toBe("Save a={{tmp}} as p.html");
  expect(repo.write({ "p.html": "x" }).done(run, "make").json.state).toBe("done");
});

test("a report can come from a file or stdin, as people save them", () => {
  const repo = sandbox().repo();
  const run = repo.start(
    flow({ one: { outputs: ["n"], gates: [{ type: "result_matches", pattern: "^a\\nb$" }] } }, { two: [SAID] }),
  );
  const file = repo.box
    .folder("reports")
    .write({ "r.json": '\uFEFF{\r\n"result": "a\\nb", "outputs": {"n": 3}, "blocking": null}\r\n' })
    .path("r.json");
  expect(repo.tgp("done", run, "one", "--report-file", file).json.report.accepted).toBe(true);
  expect(
    repo.exec(process.execPath, [TGP, "done", run, "two", "--result-file", "-"], "\uFEFF--json\r\nsaid\r\n").json.state,
  ).toBe("done");
  expect(repo.tgp("status").json.history).toMatchObject([{ outputs: { n: "3" } }, { result: "--json\nsaid" }]);
});

test("malformed reports spend no attempt, and fail the task after five in a row", () => {
  const repo = sandbox().repo();
  const run = repo.start(flow({ review: ["verdict_consistent"] }));
  const send = (text) => repo.exec(process.execPath, [TGP, "done", run, "review", "--report-file", "-"], text);
  const replies = ["{oops", '{"result": 1}', '{"result": "x", "aproved": true}', '{"result": "x"}', "[]"].map(send);
  expect(replies.map((reply) => [reply.code, reply.json.error.code])).toEqual(Array(5).fill([1, "REPORT_INVALID"]));
  expect(replies[2].json.error.message).toContain("unknown field aproved");
  expect(replies[3].json.tasks).toMatchObject([{ status: "in_progress", attempts: 0 }]);
  expect(replies[4].json.tasks).toMatchObject([{ status: "failed", attempts: 0 }]);
});

test("refusals are JSON with a code, a next step and the documented exit code", () => {
  const repo = sandbox().repo();
  const run = repo.start(gated);
  repo.write({ big: "x".repeat(70_000) });
  const cases = [
    [["frobnicate"], 2, "USAGE"],
    [["done", run], 2, "USAGE"],
    [["next", "--wait", "soon"], 2, "USAGE"],
    [["next", "--worker", "a b"], 2, "USAGE"],
    [["start", "nothing"], 1, "TEMPLATE_NOT_FOUND"],
    [["next", "../../HEAD"], 1, "RUN_NOT_FOUND"],
    [["done", run, "write"], 1, "RESULT_REQUIRED"],
    [["fail", run, "write"], 1, "ERROR_REQUIRED"],
    [["skip", run, "write"], 1, "REASON_REQUIRED"],
    [["done", run, "write", "--result-file", "missing"], 1, "FILE_NOT_FOUND"],
    [["done", run, "write", "--result-file", "big"], 1, "LIMIT_EXCEEDED"],
    [["done", run, "write", "--result", "x", "--artifact", "missing"], 1, "ARTIFACT_NOT_FOUND"],
    [["validate", "missing.yaml"], 1, "FILE_NOT_FOUND"],
  ];
  for (const [args, exit, code] of cases) {
    const reply = repo.tgp(...args);
    expect([args, reply.code, reply.json.state, reply.json.error.code, reply.stderr]).toEqual([
      args,
      exit,
      "rejected",
      code,
      "",
    ]);
    expect(reply.json.error.hint).not.toBe("");
  }
  expect(repo.tgp("done", run, "write", "--changed", "a", "b").json.error.hint).toContain("repeat the flag");
  expect(openTasks(repo.tgp("fail", run, "write"))).toEqual(["write"]);
});

test("a caller's text stays text on a terminal and in commit messages", () => {
  const repo = sandbox().repo();
  const nasty = "\u001b]0;title\u0007\u001b[2Jred\nTgp-Run: other\ndata 0\ncommit refs/heads/main";
  const run = repo.start(flow({ one: [SAID] }, { two: [SAID] }), "--title", nasty);
  repo.tgp("done", run, "one", "--result", nasty);
  const shown = [["fail", run, "two", "--error", nasty], ["status"], ["log"], ["runs"]].map(
    (args) => repo.tgp(...args, "--pretty").stdout,
  );
  const messages = repo.git("log", "--format=%B", `tgp/runs/${run}`);
  for (const text of [...shown, messages]) expect(text).not.toContain("\u001b");
  expect(messages).not.toMatch(/^Tgp-Run/m);
  expect(repo.with({ FORCE_COLOR: "1" }).tgp("status", "--pretty").stdout).toContain("\u001b[31mblocked");
});

test("nothing private reaches the ref", () => {
  const box = sandbox();
  const repo = box.repo().with({ DEPLOY_TOKEN: "s3cr3t-t0ken" }).write({ "my-diary.txt": "dear diary" });
  const leaky = node('console.log("printed-credential", process.cwd()); process.exit(1)');
  const run = repo.start(
    flow(
      {
        one: [
          { type: "file_exists", path: "{{tmp}}/x" },
          { type: "file_exists", path: "{{workdir}}/y" },
        ],
      },
      { two: [leaky] },
    ),
  );
  repo
    .write({ ".env": "KEY=env-content" })
    .tgp("done", run, "one", "--result", "used s3cr3t-t0ken at https://me:hunter2@example.com/x");
  repo.tgp("skip", run, "one", "--override", "--reason", "s3cr3t-t0ken");
  repo.tgp("next");
  expect(repo.done(run, "two").json.report.gate_results[0].output).toContain("printed-credential");

  const objects = repo.git("rev-list", "--objects", "--no-object-names", `tgp/runs/${run}`);
  const stored = repo.exec("git", ["cat-file", "--batch"], `${objects}\n`).stdout;
  expect(stored).toContain("used *** at https://me:***@example.com/x");
  for (const secret of ["s3cr3t", "hunter2", box.dir, "my-diary", ".env"]) expect(stored).not.toContain(secret);
  expect(repo.git("cat-file", "--batch-all-objects", "--batch")).not.toMatch(/dear diary|env-content/);
});

test("share_logs puts masked logs in the ref", () => {
  const repo = sandbox().repo({ ".tgp/config.yaml": "share_logs: true\n" }).with({ API_KEY: "abcdef123456" });
  const run = repo.start(flow({ one: [node("console.log('key', process.env.API_KEY, 'in', process.cwd())")] }));
  repo.done(run, "one");
  const { log } = repo.events(run).find((event) => event.type === "gate_passed").results[0];
  expect(repo.git("show", `tgp/runs/${run}:logs/${log}`)).toContain("key *** in {{workdir}}");
  repo.write({ ".git/tgp": null });
  expect(repo.tgp("status", run).json.state).toBe("done");
});

test("runs lists the newest first, and -C works as in git", () => {
  const box = sandbox();
  const repo = box.repo();
  const [first, second] = [repo.start(gated), repo.start(gated)];
  const { runs, total } = box.folder(".").tgp("-C", "repo", "runs", "--worker", "any").json;
  expect([total, ...runs.map((run) => run.run_id)]).toEqual([2, second, first]);
  expect(Object.keys(runs[0])).toEqual([
    "run_id",
    "title",
    "template",
    "state",
    "progress",
    "created_at",
    "updated_at",
  ]);
  expect(repo.tgp("next", "flow").json.error.message).toContain("could be any of");
});

test("status shows a task whose lease ran out as pending, and its holder may still report it", () => {
  const repo = sandbox().repo();
  const run = repo.start({ settings: { lease_s: 0.001 }, ...flow({ one: [SAID] }) });
  expect(repo.tgp("status", run, "--worker", "other").json).toMatchObject({
    state: "work",
    tasks: [{ status: "pending" }],
  });
  expect(repo.done(run, "one").json.state).toBe("done");
});

test("a personal workflow that holds a secret does not start", () => {
  const repo = sandbox().repo().with({ DEPLOY_TOKEN: "s3cr3t-t0ken" });
  for (const run of ["curl https://me:hunter2@example.com", "deploy s3cr3t-t0ken"]) {
    const { stdout, json } = repo.tgp("start", repo.workflowFile(flow({ one: [{ type: "command", run }] })));
    expect(json.error).toMatchObject({ code: "TEMPLATE_INVALID", message: expect.stringContaining("flow.yaml:7: ") });
    expect(stdout).not.toMatch(/hunter2|s3cr3t/);
  }
  expect(repo.git("for-each-ref", "refs/tgp")).toBe("");
});
