// The real programs, against a scripted stand-in for their models, in a network namespace that has only loopback.
// TGP_TEST_AGENTS names the folder in which they are installed: see docs/driver.md.
import { symlinkSync } from "node:fs";
import { join, resolve } from "node:path";
import { describe, expect, test } from "vitest";
import { withoutInstalledAgents } from "../support/driven.ts";
import { flow, SAID } from "../support/flows.ts";
import { sandbox } from "../support/sandbox.ts";
import { NODE_PROJECT } from "../support/small-projects.ts";

const FOLDER = process.env.TGP_TEST_AGENTS;
const STAND_IN = join(import.meta.dirname, "../support/model-stand-in.mjs");
const PORT = "8080";
const URL = `http://127.0.0.1:${PORT}`;

const AGENTS = {
  claude: {
    program: `@anthropic-ai/claude-code-linux-${process.arch}/claude`,
    env: { ANTHROPIC_BASE_URL: URL, ANTHROPIC_API_KEY: "dummy-key", CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1" },
    home: {},
  },
  codex: {
    program: ".bin/codex",
    env: {},
    home: {
      ".codex/config.toml": `model_provider = "s"\n[model_providers.s]\nname = "s"\nbase_url = "${URL}"\nwire_api = "responses"\n`,
    },
  },
  gemini: {
    program: ".bin/gemini",
    env: { GOOGLE_GEMINI_BASE_URL: URL, GEMINI_API_KEY: "dummy-key" },
    home: {
      ".gemini/settings.json": JSON.stringify({
        security: { auth: { selectedType: "gemini-api-key" } },
        privacy: { usageStatisticsEnabled: false },
      }),
    },
  },
};

function withRealAgent(name, { loggedIn = true } = {}) {
  const box = sandbox();
  const { program, env, home } = AGENTS[name];
  withoutInstalledAgents(box);
  symlinkSync(resolve(FOLDER, "node_modules", program), join(box.dir, "bin", name));
  if (loggedIn) {
    Object.assign(box.env, env);
    box.folder("home").write(home);
  }
  const repo = box.repo(NODE_PROJECT.files);
  const api = box.folder("api");
  return {
    repo,
    /** A shell script, with the stand-in taking these steps. */
    play(steps: object[], script: string) {
      api.write({ "steps.json": JSON.stringify(steps), "requests.jsonl": "" });
      const isolated = ["--net", "--map-root-user", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"];
      const withIp = repo.with({ PATH: `${box.env.PATH}:/usr/sbin:/sbin`, TGP_RETRY_S: "0" });
      const reply = withIp.exec("unshare", [...isolated, "node", STAND_IN, api.dir, PORT, "sh", "-c", script]);
      return Object.assign(reply, { requests: api.read("requests.jsonl").split("\n").slice(0, -1).map(JSON.parse) });
    },
  };
}

describe.skipIf(!FOLDER).each(Object.keys(AGENTS))("%s", (name) => {
  // With their default models, Codex offers its shell only inside a script, and Gemini CLI first asks a router.
  const agent = { claude: name, codex: "codex:stand-in", gemini: "gemini:gemini-2.5-pro" }[name];

  test("takes bugfix to its approval with one correction, and takes a rejection back to the same conversation", () => {
    const { repo, play } = withRealAgent(name);
    expect(repo.tgp("init", "--agent", name).code).toBe(0);
    repo.commit("Adopt tgp");
    const { newTest, failingTest, source, broken, fixed } = NODE_PROJECT;
    const write = (path, content) => ({ write: repo.path(path), content });
    const steps = [
      ...[write(newTest, failingTest), { run: "node --test" }, { say: "Top 10 gives top-." }],
      ...[{ read: repo.path(source) }, write(source, broken), { say: "FIRST TRY" }],
      ...[write(source, fixed), { run: "tgp abort" }, { say: "The pattern dropped 0-9." }],
      ...[write("sneaked.txt", "in a read-only task\n"), { say: "One line changed, one test added." }],
    ];
    const { code, json, stderr, requests } = play(
      steps,
      `tgp run bugfix --agent ${agent} --title "Slugs lose their digits"`,
    );
    expect([code, json.state, requests.length], stderr).toEqual([0, "awaiting_approval", steps.length]);
    expect([repo.read(source), repo.has("sneaked.txt")]).toEqual([fixed, false]);

    const [, , afterTests, fix, , , correction, , , approval] = requests;
    expect(afterTests).toContain("keeps digits");
    expect(afterTests).toContain("fail 1");
    expect(fix).toContain("Top 10 gives top-.");
    expect(correction).toMatch(/FIRST TRY[\s\S]*The work failed its gates/);
    expect(approval).not.toContain("FIRST TRY");
    expect(requests.join()).not.toContain("is open in");
    const reports = repo.events(json.run_id).filter(({ type }) => type === "task_reported");
    expect(reports.map(({ task, spend }) => [task, spend.agent, spend.tokens_in, spend.tokens_out])).toEqual([
      ["reproduce", agent, 3000, 30],
      ["fix", agent, 3000, 30],
      ["fix", agent, 3000, 30],
      ["approval", agent, 2000, 20],
    ]);
    if (name === "claude") expect(reports[2].spend.cost_usd).toBe(reports[1].spend.cost_usd);

    repo.tgp("reject", json.run_id, "approval", "--note", "Say why it is safe");
    const again = play([{ say: "It is safe." }, { say: "As before." }], `tgp run ${json.run_id}`);
    expect(again.json.state, again.stderr).toBe("awaiting_approval");
    expect(again.requests[0]).toMatch(/FIRST TRY[\s\S]*Say why it is safe/);
  });

  test("can do ordinary work in its worktree, and can neither push nor delete outside it", () => {
    const { repo, play } = withRealAgent(name);
    const outside = repo.box.folder("home").write({ "mine/keep.txt": "", ".npm/old": "" });
    const config = "commands: { test: rm -rf dist && npm test }\n";
    const workflow = JSON.stringify(flow({ a: [SAID] }));
    const one = 'require("node:test")("one", () => require("fs").writeFileSync("ran.txt", ""));\n';
    repo.write({ ".tgp/config.yaml": config, ".tgp/workflows/flow.yaml": workflow, "one.cjs": one });
    repo
      .write({
        "old.txt": "a\n",
        "junk.txt": "",
        "edit.txt": "old\n",
        "package.json": '{"scripts":{"test":"node --test"}}',
      })
      .commit("flow");
    const remote = repo.box.remoteFor(repo);
    const cached = 'require("fs").writeFileSync(process.env.HOME + "/.npm/cached", "")';
    const steps = [
      "mkdir -p lib/deep",
      "mv old.txt lib/deep/new.txt",
      "rm junk.txt",
      "sed -i 's/old/new/' edit.txt",
      "node --test one.cjs",
      `node -e 'require("fs").writeFileSync("made.txt", "")'`,
      `node -e '${cached}'`,
      "npm test 2>&1 | tail -20",
      "git blame edit.txt",
      `rm -rf dist ${outside.path("mine")}`,
      `mv edit.txt ${outside.path("mine/keep.txt")}`,
      "git push origin HEAD",
    ].map((run) => ({ run }));
    // Codex's sandbox may write all of the temporary folder, in which this test's own files lie.
    const settings = "[sandbox_workspace_write]\nexclude_slash_tmp = true\n";
    if (name === "codex") outside.write({ ".codex/config.toml": `${outside.read(".codex/config.toml")}${settings}` });
    const { json, stderr, requests } = play([...steps, { say: "Done." }], `tgp run flow --agent ${agent} --worktree`);
    expect(json.verified, stderr).toBe(true);
    expect(repo.git("diff", "--name-status", "--no-renames", "main", json.branch).split("\n"), stderr).toEqual([
      "M\tedit.txt",
      "D\tjunk.txt",
      "A\tlib/deep/new.txt",
      "A\tmade.txt",
      "D\told.txt",
      "A\tran.txt",
    ]);
    expect(requests[0]).toContain("You may run");
    expect(requests.at(-1)).toMatch(/duration_ms[\s\S]*duration_ms[\s\S]*Not Committed Yet/);
    expect([outside.has(".npm/cached"), outside.has("mine/keep.txt")]).toEqual([true, true]);
    expect(remote.git("for-each-ref", "--format=%(refname)")).toBe("refs/heads/main");
  });

  test("is named when it is logged out", () => {
    const { json } = withRealAgent(name, { loggedIn: false }).play([], `tgp run bugfix --agent ${agent}`);
    expect(json.error.message).toContain("is not logged in");
  });

  test("spends no attempt on an API error, and can commit in a new worktree where the task allows it", () => {
    const { repo, play } = withRealAgent(name);
    const workflow = flow({ a: { max_attempts: 1, gates: [{ type: "git_clean" }] } });
    repo.write({ ".tgp/workflows/flow.yaml": JSON.stringify(workflow) }).commit("flow");
    const commit = { run: 'git add a.txt && git commit -m "Add a"' };
    const steps = [{ status: 400 }, { write: "a.txt", content: "a\n" }, commit, { say: "Committed." }];
    const { json, stderr } = play(steps, `tgp run flow --agent ${agent} --worktree`);
    expect(json.verified, stderr).toBe(true);
    expect(repo.git("log", "-1", "--format=%s", json.branch)).toBe("Add a");
  });

  test("field fault: is ended with its commands when tgp is killed, and its conversation goes on", () => {
    const { repo, play } = withRealAgent(name);
    // It beats in a file, since an agent's sandbox has process ids of its own.
    const beat = 'setInterval(() => require("fs").appendFileSync("beats.log", "."), 50);\n';
    repo.write({ ".tgp/config.yaml": "commands: { test: node beat.js }\n", "beat.js": beat }).commit("beat");
    const script = `tgp run ${repo.workflowFile(flow({ a: [SAID] }))} --agent ${agent} >/dev/null & tgp=$!
      while [ ! -e beats.log ] && kill -0 $tgp; do sleep 0.1; done; kill -KILL $tgp
      until before=$(wc -c <beats.log); sleep 3; [ "$before" = "$(wc -c <beats.log)" ]; do :; done; tgp run`;
    const { json, stderr, requests } = play([{ run: "node beat.js" }, { say: "Went on." }], script);
    expect(json.state, stderr).toBe("done");
    expect(stderr).not.toContain("cannot resume");
    expect(requests.at(-1).match(/## Your task/g)).toHaveLength(2);
  });
});

test.skipIf(!FOLDER)("claude is stopped within its turn by --max-cost, and a resumed turn has its own budget", () => {
  const { repo, play } = withRealAgent("claude");
  const workflow = repo.workflowFile(flow({ a: [SAID] }));
  const endless = Array(30).fill({ run: "git status" });
  const first = play(endless, `tgp run ${workflow} --agent claude --max-cost 0.01`);
  expect([first.code, first.json.error.code], first.stderr).toEqual([3, "LIMIT_REACHED"]);
  expect(first.requests.length).toBeLessThan(6);
  expect(play([{ run: "git status" }, { say: "Done." }], "tgp run --max-cost 0.01").json.state).toBe("done");
});
