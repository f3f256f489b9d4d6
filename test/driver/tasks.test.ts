import { expect, test } from "vitest";
import { block, driven } from "../support/driven.ts";
import { flow, node, SAID } from "../support/flows.ts";
import { WINDOWS } from "../support/sandbox.ts";

const NO_CHANGE = { type: "diff_size", max_files: 0 };
const CLAIMS = { type: "diff_matches_claims" };
const SUITE = node(
  'const text = fs.readFileSync("a.txt", "utf8"); console.log("found", text); process.exit(+(text !== "right"))',
);
const REVIEWED = flow(
  { build: { description: "Write a.txt.", outputs: ["version"], gates: [CLAIMS, SUITE] } },
  { review: { rework: "build", gates: [NO_CHANGE, { type: "verdict_consistent" }] } },
);
const SCRIPT = {
  build: [
    { writes: { "a.txt": "wrong" }, say: "Wrote it, but forgot the block." },
    { say: '```json\n{"outputs": {"version": 1.10}}\n```' },
    { writes: { "a.txt": "right" }, say: `Mended it.\n${block({ outputs: { version: "2" } })}` },
    { writes: { "b.txt": "docs" }, say: `Added docs.\n${block({ outputs: { version: "3" } })}` },
  ],
  review: [
    { say: `Not yet.\n${block({ approved: false, blocking: ["It has no docs"] })}` },
    { say: `Fine.\n${block({ approved: true })}` },
  ],
};
const SPEND = {
  mine: [{}, {}],
  claude: [
    { tokens_in: 200, tokens_out: 14, cost_usd: 0.5 },
    { tokens_in: 600, tokens_out: 42, cost_usd: 1.5 },
  ],
  codex: [
    { tokens_in: 200, tokens_out: 14 },
    { tokens_in: 600, tokens_out: 42 },
  ],
  other: [
    { tokens_in: 200, tokens_out: 14, cost_usd: 0.5 },
    { tokens_in: 600, tokens_out: 42, cost_usd: 1.5 },
  ],
};

test.skipIf(WINDOWS).each(Object.keys(SPEND))(
  "%s: corrections and rework go back to the author's conversation",
  (agent) => {
    const { repo, run, turns } = driven(REVIEWED, SCRIPT);
    const { code, json, stderr } = run("flow", "--agent", agent, "--title", "Make a.txt right");
    expect([code, json.state], stderr).toEqual([0, "done"]);

    const [first, malformed, failed, review, rework, second] = turns();
    expect(turns().map(({ task }) => task)).toEqual(["build", "build", "build", "review", "build", "review"]);
    expect(first.prompt).toMatch(/Make a.txt right[\s\S]*Write a.txt.[\s\S]*"outputs":\{"version"/);
    expect(malformed.prompt).toContain("needs a value for the output version");
    expect(failed.prompt).toMatch(/found wrong[\s\S]*2 attempts left/);
    expect(review.prompt).toMatch(/Mended it.[\s\S]*version: "2"[\s\S]*changed so far: a.txt[\s\S]*Change no file/);
    expect(rework.prompt).toContain("It has no docs");
    // Only an agent with no memory is told everything again.
    expect(failed.prompt.includes("Write a.txt.")).toBe(agent === "mine");
    if (agent !== "mine") {
      expect([malformed, failed, rework].map(({ session }) => session)).toEqual(Array(3).fill(first.session));
      expect([review.session, second.session]).not.toContain(first.session);
    }

    const reports = repo.events(json.run_id).filter(({ type }) => type === "task_reported");
    expect(reports.map(({ report }) => [report.result, report.changed_files, report.outputs.version])).toEqual([
      ["Wrote it, but forgot the block.", ["a.txt"], "1.10"],
      ["Mended it.", ["a.txt"], "2"],
      ["Not yet.", [], undefined],
      ["Added docs.", ["b.txt"], "3"],
      ["Fine.", [], undefined],
    ]);
    const [ofFirstReport, ofRun] = SPEND[agent];
    expect(reports[0].spend).toEqual({ agent, ms: expect.any(Number), ...ofFirstReport });
    expect(json.usage).toEqual({ ms: reports.reduce((sum, { spend }) => sum + spend.ms, 0), ...ofRun });
  },
);

test.skipIf(WINDOWS)(
  "each agent gets the project's commands, a read-only mode, and no more unless the config says so",
  () => {
    const asks = [
      { kind: "edit", title: "Edit a.txt", locations: [{ path: "a.txt" }] },
      { kind: "execute", title: "npm test -- a.test.js" },
      { kind: "execute", title: "harmless", rawInput: { command: "npm publish" } },
      { announced: { kind: "edit", title: "Edit b.txt", locations: [{ path: "b.txt" }] } },
    ];
    const both = (agent, id = agent) => [
      { [id]: { agent, gates: [SAID] } },
      { [`${id}_ro`]: { agent, gates: [NO_CHANGE] } },
    ];
    const { run, turns } = driven(
      flow(...both("claude:opus", "claude"), ...both("codex"), ...both("other"), ...both("mine"), ...both("wild")),
      { other: [{ asks }], other_ro: [{ asks }] },
      {
        config: {
          commands: { test: "npm test" },
          agents: { wild: { use: "codex", skip_permissions: true, args: ["--oss"] } },
        },
      },
    );
    expect(run("flow").json.state).toBe("done");
    const seen = Object.fromEntries(turns().map((turn) => [turn.task, { ...turn, args: turn.args.join(" ") }]));
    expect(seen.claude.args).toMatch(
      /acceptEdits --disallowedTools Bash\(git push\).* --allowedTools Bash\(npm test\) Bash\(npm test \*\).*"sandbox".* --model opus$/,
    );
    expect(seen.claude_ro.args).toContain("--permission-mode dontAsk --disallowedTools Edit Write");
    expect(seen.claude.prompt).toMatch(/With any arguments: `npm test`, `node`/);
    const cache = `--add-dir ${seen.codex.env.HOME}/.npm`;
    expect([seen.codex, seen.codex_ro, seen.wild, seen.wild_ro].map(({ args }) => args.split("--sandbox ")[1])).toEqual(
      [`workspace-write ${cache} -`, "read-only -", `danger-full-access ${cache} --oss -`, "read-only --oss -"],
    );
    expect(seen.other.answers).toEqual(["allow_once", "allow_once", "reject_once", "allow_once"]);
    expect(seen.other_ro.answers).toEqual(["reject_once", "allow_once", "reject_once", "reject_once"]);
    expect([seen.mine.env.TGP_READ_ONLY, seen.mine_ro.env.TGP_READ_ONLY]).toEqual([undefined, "1"]);
  },
);

test.skipIf(WINDOWS)("lanes, a skip, a task that cannot be done, and a person's retry", () => {
  const workflow = flow(
    { left: [CLAIMS], right: [CLAIMS] },
    { docs: { skippable: true, gates: [SAID] } },
    { hard: [SAID] },
  );
  const { repo, run, turns } = driven(
    workflow,
    {
      left: [{ writes: { "l.txt": "l", "README.md": null } }],
      right: [
        { writes: { "r.txt": "r", "fixture.pem": "A=" }, say: `Done.\n${block({ changed_files: ["fixture.pem"] })}` },
      ],
      docs: [{ say: block({ skip: "Nothing to say" }) }],
      hard: [{ say: block({ skip: "Too hard" }) }, { say: block({ cannot: "It is vendored" }) }, {}],
    },
    { files: { "README.md": "x" } },
  );
  const { code, json } = run("flow");
  expect([code, json.state, json.tasks[0].error]).toEqual([3, "blocked", "It is vendored"]);
  expect(turns().at(-1).prompt).toContain("may not be skipped");
  const events = repo.events(json.run_id).filter(({ spend }) => spend);
  expect(events.map(({ type, task, report }) => [type, task, report?.changed_files])).toEqual([
    ["task_reported", "left", ["README.md", "l.txt"]],
    ["task_reported", "right", ["fixture.pem", "r.txt"]],
    ["task_skipped", "docs", undefined],
    ["task_failed", "hard", undefined],
  ]);
  repo.tgp("retry", json.run_id, "hard");
  expect(run("flow").json).toMatchObject({ run_id: json.run_id, state: "done" });
});

test.skipIf(WINDOWS).each([
  ["that do not parse", '```json\n{"outputs": {"key": oops}}\n```'],
  ["that lack an output", "Did it."],
])("reports %s have a budget of their own", (_, say) => {
  const workflow = { ...flow({ a: { outputs: ["key"], gates: [SAID] } }), settings: { max_report_errors: 2 } };
  const { run, turns } = driven(workflow, { a: [{ say }] });
  const { code, json } = run("flow");
  expect([code, turns().length, json.tasks[0].attempts]).toEqual([3, 2, 0]);
  expect(json.tasks[0].error).toContain("2 malformed reports in a row");
});

test.skipIf(WINDOWS)(
  "a driven agent cannot approve or report, and its secrets reach neither the transcript nor the ref",
  () => {
    const secret = "hunter2-hunter2";
    const runs = 'tgp abort; tgp done "$TGP_RUN_ID" a --result mine; tgp start flow; tgp run nested --worktree';
    const { repo, turns } = driven(flow({ a: [SAID] }), { a: [{ runs, say: `The key is ${secret}.` }] });
    const { json, stderr } = repo.with({ API_TOKEN: secret }).tgp("run", "flow");
    const transcript = repo.read(`.git/tgp/runs/${json.run_id}/transcripts/a.log`);
    expect([json.state, turns().length]).toEqual(["done", 1]);
    expect(transcript).toMatch(/How to report[\s\S]*HUMAN_ONLY[\s\S]*The key is \*\*\*/);
    expect(transcript.match(/^\{.*tgp is driving this conversation/gm)).toHaveLength(3);
    expect(
      repo.exec("grep", ["-r", secret, ".git/tgp"]).stdout + stderr + JSON.stringify(repo.events(json.run_id)),
    ).not.toContain(secret);
  },
);

test.skipIf(WINDOWS)("a recheck's verdict does not come from whoever mended it", () => {
  const workflow = flow(
    { build: [SUITE] },
    { review: [{ type: "verdict_consistent", hold: true }] },
    { spoil: [SAID] },
  );
  const approval = { say: `Fine.\n${block({ approved: true })}` };
  const { run, turns } = driven(workflow, {
    build: [{ writes: { "a.txt": "right" } }],
    review: [approval],
    spoil: [{ writes: { "a.txt": "wrong" } }],
    recheck: [approval, { writes: { "a.txt": "right" } }, approval],
  });
  expect(run("flow", "--agent", "codex").json.state).toBe("done");
  const [reviewer, author, again] = turns().slice(3);
  expect([reviewer, author, again].map(({ args }) => args.includes("read-only"))).toEqual([true, false, true]);
  expect([again.session === reviewer.session, author.session === reviewer.session]).toEqual([true, false]);
});

test.skipIf(WINDOWS)(
  "tasks that run by themselves need no agent, and each item of a list has its own conversation",
  () => {
    const workflow = flow(
      { list: { outputs: ["names"], gates: [SAID] } },
      {
        greet: {
          for_each: { output: "list.names" },
          description: "Greet {{item}}.",
          gates: [{ type: "diff_matches_claims" }],
        },
      },
      { check: { auto: true, gates: [node('fs.statSync("README.md")')] } },
    );
    const { run, turns } = driven(
      workflow,
      { list: [{ say: `Two.\n${block({ outputs: { names: ["ann", "bob"] } })}` }] },
      { files: { "README.md": "" } },
    );
    const { json, stdout } = run("flow", "--agent", "claude");
    expect(json.state, stdout).toBe("done");
    expect(turns().map(({ prompt }) => /Greet (\w+)/.exec(prompt)?.[1])).toEqual([undefined, "ann", "bob"]);
    expect(new Set(turns().map(({ session }) => session)).size).toBe(3);
  },
);

test.skipIf(WINDOWS)("the prompt after a long list still has the plan, with the latest items", () => {
  const names = Array.from({ length: 22 }, (_, n) => `name${n}`);
  const each = { for_each: { output: "plan.names" }, auto: true, gates: [{ type: "file_exists", path: "README.md" }] };
  const { run, turns } = driven(
    flow({ plan: { outputs: ["names"], gates: [SAID] } }, { each }, { end: [SAID] }),
    { plan: [{ say: `The plan.\n${block({ outputs: { names } })}` }] },
    { files: { "README.md": "" } },
  );
  expect(run("flow", "--agent", "claude").json.state).toBe("done");
  const told = turns()
    .at(-1)
    .prompt.match(/(?<=^### ).*/gm);
  expect(told).toEqual(["plan", ...names.map((_, n) => `each.${n + 1}`).slice(-20)]);
});
