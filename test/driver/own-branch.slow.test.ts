// A driven run belongs to its branch, whatever its agent, its user or another call does.
import { existsSync, renameSync, statSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { allEnded, block, driven, eventually } from "../support/driven.ts";
import { flow, node, SAID } from "../support/flows.ts";
import { WINDOWS } from "../support/sandbox.ts";
import { lacks } from "../support/tools.ts";

const EDIT = { writes: { "a.txt": "new\n" } };
const ONE = flow({ a: [SAID] });
const ASKS = flow({ a: [{ type: "manual" }] });
const NO_BAD = flow({ a: [node('process.exit(+fs.readFileSync("a.txt", "utf8").includes("bad"))', { hold: true })] });

/** Runs the last tgp command that a text ends in. */
const follow = (repo, text: string) => repo.tgp(...[...text.matchAll(/tgp ([\w -]+)$/gm)].at(-1)[1].split(" "));
const each = ({ box }, ...titles: string[]) => [
  "flow",
  "--each",
  box
    .folder("lists")
    .write({ t: titles.join("\n") })
    .path("t"),
];

describe.skipIf(WINDOWS)("hints and commands", () => {
  test("after a rejection or a retry the hint leads to its worktree, and next cannot take it from there", () => {
    const { repo, run, turns } = driven(ASKS, {
      a: [EDIT, { say: block({ cannot: "Which?" }) }, { writes: { "b.txt": "" } }],
    });
    const { run_id, branch, worktree } = run("flow", "--worktree").json;
    repo.git("worktree", "remove", worktree);
    expect(follow(repo, repo.tgp("reject", run_id, "a", "--pretty").stdout).json.state).toBe("blocked");
    const { instruction } = repo.tgp("retry", run_id, "a", "--note", "The second").json;
    repo.tgp("release", run_id);
    const { error } = repo.tgp("next", run_id).json;
    expect([error.code, instruction.endsWith(`tgp run ${run_id}`)]).toEqual(["WRONG_WORKTREE", true]);
    expect(follow(repo, error.hint).json.state).toBe("awaiting_approval");
    expect(turns().map(({ cwd }) => cwd)).toEqual(Array(3).fill(worktree));
    expect([repo.git("diff", "--name-only", "main", branch), repo.git("status", "--porcelain")]).toEqual([
      "a.txt\nb.txt",
      "",
    ]);
  });

  test("work that was never committed is not passed off as there", () => {
    const { repo, run } = driven(flow({ a: [SAID] }, { b: [SAID] }), {
      a: [EDIT],
      b: [{ say: block({ cannot: "No" }) }],
    });
    const { run_id, worktree } = run("flow", "--worktree").json;
    repo.git("worktree", "remove", "--force", worktree);
    repo.tgp("retry", run_id, "b");
    expect(run(run_id).json.error.message).toContain("is gone");
  });

  test("on a finished branch, commands mean its run, a mend is committed, and new work is a plain run", () => {
    const { repo, run } = driven(NO_BAD, {
      a: [EDIT],
      recheck: [{ writes: { "a.txt": "mended\n" } }],
      "Next/a": [{ writes: { "c.txt": "" } }],
    });
    const { run_id, branch } = run("flow", "--worktree").json;
    repo.tgp("abort", repo.start("flow"));
    repo.git("switch", "-q", branch);
    repo.write({ "a.txt": "bad\n" }).commit("By hand");
    expect(repo.tgp("recheck").json).toMatchObject({ run_id, state: "gate_failed" });
    expect(run().json).toMatchObject({ state: "done", verified: true });
    expect([repo.git("show", "HEAD:a.txt"), repo.git("status", "--porcelain")]).toEqual(["mended", ""]);
    const plain = run("flow", "--title", "Next");
    expect([plain.code, plain.json.state, plain.json.verified]).toEqual([0, "done", undefined]);
  });

  test("--note gives a finished branch back, and a commit that fails its gates is not called verified", () => {
    const mends = [{ writes: { "a.txt": "renamed\n" } }, { say: block({ cannot: "No" }) }];
    const { repo, run, turns } = driven(NO_BAD, { a: [EDIT], recheck: mends });
    const { run_id, branch } = run("flow", "--worktree").json;
    expect(repo.tgp("reject", run_id, "a").json.error.hint).toContain(`tgp run ${run_id} --note`);
    expect(run(run_id, "--note", "Rename it").json).toMatchObject({ state: "done", verified: true });
    expect([turns()[1].prompt.includes("Rename it"), repo.git("show", `${branch}:a.txt`)]).toEqual([true, "renamed"]);
    repo.git("switch", "-q", branch);
    repo.write({ "a.txt": "bad\n" }).commit("By hand");
    repo.git("switch", "-q", "main");
    const { json } = follow(repo, repo.tgp("recheck", run_id).json.error.hint);
    expect([json.state, json.verified]).toEqual(["blocked", undefined]);
  });

  test("after the repository has moved, its run goes on", () => {
    const { box, repo, run } = driven(ASKS, { a: [EDIT, { writes: { "b.txt": "" } }] });
    const { run_id } = run("flow", "--worktree").json;
    renameSync(repo.dir, `${repo.dir}.2`);
    const moved = box.folder("repo.2");
    expect(moved.tgp("run", run_id, "--note", "More").json.state).toBe("awaiting_approval");
    expect(moved.tgp("approve", run_id).json.verified).toBe(true);
  });

  test("a teammate who approves sees the content, and a bare approve off a terminal approves nothing", () => {
    const { box, repo, run } = driven(ASKS, { a: [EDIT] });
    const remote = box.remoteFor(repo);
    const { branch } = run("flow", "--worktree").json;
    repo.git("push", "-q", "origin", branch);
    repo.tgp("sync");
    const teammate = box.clone(remote, "teammate");
    expect(teammate.tgp("approve").json.error.code).toBe("USAGE");
    const { json, stderr } = teammate.tgp("approve", "--yes");
    expect([json.runs[0].verified, stderr]).toEqual([true, expect.stringContaining("+new")]);
  });

  test("a merge of the trunk is not stamped with another branch's run", () => {
    const { repo } = driven(ONE, {});
    repo.tgp("hooks", "install");
    for (const name of ["p", "q"]) {
      repo.git("switch", "-qc", name, "main");
      const id = repo.start("flow");
      repo.write({ [name]: name }).done(id, "a");
      repo.commit(name);
    }
    repo.git("update-ref", "refs/heads/main", repo.git("commit-tree", "q^{tree}", "-p", "main", "-m", "Squashed"));
    repo.git("switch", "-q", "p");
    repo.git("merge", "-q", "--no-edit", "main");
    expect(repo.git("log", "-1", "--format=%B")).not.toContain("Tgp-Run");
    expect(repo.git("log", "-1", "--format=%B", "HEAD^")).toContain(repo.tgp("status").json.run_id);
  });
});

describe.skipIf(WINDOWS)("an agent", () => {
  test.each(["git switch -c other", "git checkout --detach", "git reset --hard HEAD~1"])(
    "that runs %s is put back",
    (runs) => {
      const { repo, run, turns } = driven(ONE, { a: [{ ...EDIT, runs }, {}] });
      const start = repo.write({ "last.txt": "last\n" }).commit("Last");
      const { json } = run("flow", "--worktree");
      expect([json.verified, json.warnings, turns().length]).toEqual([
        true,
        [expect.stringContaining("tgp put that back")],
        2,
      ]);
      expect(repo.git("show", "--format=%P", "--name-only", json.branch)).toBe(`${start}\n\na.txt`);
    },
  );

  test("that edits the checkout, or leaves an ignored file, is noticed, and the checkout's .env stays secret", () => {
    const files = { ".gitignore": ".env\ndata/\n", "deep/keep": "" };
    const { box, repo, run, rewrite } = driven(ONE, {}, { files });
    repo.write({ ".env": "DB_PASSWORD=Zq8vXk2mPw9L\n", "deep/.env": "PASSPHRASE=correct horse\n" });
    const writes = { "a.txt": "", "data/out.csv": "", [repo.path("stray.txt")]: "" };
    rewrite({ a: [{ writes, say: "It is Zq8vXk2mPw9L" }] });
    const { json } = run("flow", "--worktree", "--title", "Try correct horse");
    expect(json.warnings.join("\n")).toMatch(/checkout changed.*stray.txt[\s\S]*removed with the worktree: data\//);
    expect(repo.git("log", "-p", "--all")).not.toMatch(/Zq8v|horse/);
    expect(statSync(join(box.home, ".tgp/worktrees")).mode & 0o077).toBe(0);
  });

  test.each(["mine", "other"])("%s: that prints without end fills neither memory nor the disk", (agent) => {
    const flood =
      'const line = "x ".repeat(500_000); for (let n = 0; n < 300; n++) fs.writeSync(1, line + (n < 100 ? "\\n" : ""))';
    const { repo } = driven(ONE, {
      a: [{ ...EDIT, runs: `node -e '${flood.replace("fs.writeSync(1, ", "process.stdout.write(")}'` }],
    });
    const { code, json } = repo.with({ NODE_OPTIONS: "--max-old-space-size=400" }).tgp("run", "flow", "--agent", agent);
    const transcript = `.git/tgp/runs/${json.run_id}/transcripts/a.log`;
    expect([code, statSync(repo.path(transcript)).size]).toEqual([0, 64 * 2 ** 20]);
    repo.tgp("prune");
    expect(repo.has(transcript)).toBe(false);
  });
});

describe.skipIf(WINDOWS)("a new worktree", () => {
  test("gets the checkout's submodules and its ignored hooks, and is removed all the same", () => {
    const { box, repo, run } = driven(flow({ a: [node('fs.statSync("lib/k.js")')] }), { a: [EDIT] });
    const lib = box.repo({ "k.js": "" }, "lib");
    repo.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", lib.dir, "lib");
    repo.commit("Add lib");
    repo.git("config", "core.hooksPath", ".husky/_");
    repo.write(
      { ".husky/_/.gitignore": "*\n", ".husky/_/commit-msg": '#!/bin/sh\necho "Hooked: yes" >> "$1"\n' },
      0o755,
    );
    const { json } = run("flow", "--worktree");
    expect([json.verified, json.worktree, json.warnings]).toEqual([true, undefined, undefined]);
    expect(repo.git("log", "-1", json.branch)).toContain("Hooked: yes");
    expect(repo.in("lib").git("status", "--porcelain")).toBe("");
  });

  const TESTED = flow({ a: [{ type: "tests" }] });
  const suite = (body: string) => ({ "test/a.test.js": `require("node:test")("serves", () => { ${body} });\n` });

  test("in which the tests cannot run is refused before any agent starts, and the hint leads on", () => {
    const files = { "test/a.test.js": 'require("dep");\n', ".gitignore": "node_modules\n" };
    const project = driven(TESTED, { a: [EDIT] }, { files, config: { commands: { test: "node --test" } } });
    const { repo, run, turns } = project;
    const { json } = run(...each(project, "One", "Two"), "--jobs", "2");
    expect(json.runs.map(({ error }) => error.code)).toEqual(["TESTS_CANNOT_RUN", "TESTS_CANNOT_RUN"]);
    expect([json.runs[0].error.hint.includes("commands.setup"), turns(), repo.git("branch")]).toEqual([
      true,
      [],
      "* main",
    ]);
    const setup = "  setup: mkdir -p node_modules && touch node_modules/dep.js unignored.lock\n";
    repo
      .write({ ".tgp/config.yaml": repo.read(".tgp/config.yaml").replace("commands:\n", `$&${setup}`) })
      .commit("Set up");
    const [row] = run(...each(project, "One")).json.runs;
    expect([row.verified, row.worktree]).toEqual([true, undefined]);
  });

  test("does not excuse a test that passed before the agents began", () => {
    const files = {
      ...suite('if (require("fs").existsSync(process.env.HOME + "/port-taken")) throw new Error("taken")'),
      "test/b.test.js": 'require("node:test")("passes", () => {});\n',
    };
    const script = { a: [{ ...EDIT, runs: 'touch "$HOME/port-taken"' }] };
    const { run } = driven(TESTED, script, { files, config: { commands: { test: "node --test" } } });
    const { json } = run("flow", "--worktree");
    expect([json.state, json.concerns[0].note]).toEqual([
      "awaiting_approval",
      expect.stringContaining("passed before"),
    ]);
  });

  test.skipIf(lacks("python3"))("is set up without a change to the user's active virtual environment", () => {
    const setup = `python -c 'import sysconfig; open(sysconfig.get_path("purelib") + "/mine.py", "w")'`;
    const { box, repo } = driven(
      flow({ a: [{ type: "command", run: "python -c 'import mine'" }] }),
      { a: [EDIT] },
      { config: { commands: { setup } } },
    );
    const venv = box.folder("venv");
    venv.exec("python3", ["-m", "venv", "--without-pip", "."]);
    const active = repo.with({ VIRTUAL_ENV: venv.dir, PATH: `${venv.path("bin")}:${box.env.PATH}` });
    expect(active.tgp("run", "flow", "--worktree").json.verified).toBe(true);
    expect(active.exec("python", ["-c", "import mine"]).stderr).toContain("ModuleNotFoundError");
  });

  test("that a kill left without a run is cleared, by prune or by the next call", async () => {
    const setup = 'echo $$ > "$HOME/setting-up"; while [ ! -e "$HOME/go" ]; do sleep 0.05; done';
    const project = driven(ONE, { a: [EDIT] }, { config: { commands: { setup } } });
    const home = project.box.folder("home");
    const killed = async () => {
      home.write({ "setting-up": null, go: null });
      const driver = project.spawn(...each(project, "One"));
      const pid = await eventually(() => home.has("setting-up") && Number(home.read("setting-up")));
      expect(project.repo.tgp("prune").json.cleared).toBeUndefined();
      driver.child.kill("SIGKILL");
      home.write({ go: "" });
      await allEnded(pid, driver.child.pid);
    };
    await killed();
    expect(project.repo.tgp("prune").json.cleared).toEqual(["tgp/one, on which no run was started"]);
    await killed();
    expect(project.run(...each(project, "One")).json.runs[0]).toMatchObject({ branch: "tgp/one", verified: true });
  });
});

describe.skipIf(WINDOWS)("a list", () => {
  test("is shared by two calls at once, and an aborted title stays aborted", async () => {
    const project = driven(ONE, { a: [EDIT], "Bad/a": [{ ...EDIT, say: block({ cannot: "No" }) }] });
    const { repo, spawn, turns, run } = project;
    const args = each(project, "One", "Two", "Three", "Bad");
    await Promise.all([spawn(...args).ended, spawn(...args).ended]);
    expect([turns().length, repo.git("branch", "--list", "tgp/*").split("\n").length]).toEqual([4, 4]);

    const { run: id, cwd } = turns().find(({ prompt }) => prompt.startsWith("# Bad"));
    repo.tgp("abort", id);
    expect(repo.tgp("prune").json.cleared).toHaveLength(2);
    const { code, json } = run(...args);
    expect([code, json.runs.at(-1).left, turns().length]).toEqual([0, "aborted earlier", 4]);
    expect([existsSync(cwd), repo.git("branch", "--list", "tgp/bad*")]).toEqual([false, ""]);
  });

  test.each([
    [{}, true],
    [{ parallel_tests: true }, false],
  ])("with the config %j, its jobs take turns at the gates: %s", (config, takesTurns) => {
    // Each waits a while for the other to begin.
    const meets = `const file = process.env.HOME + "/inside"; fs.appendFileSync(file, "("); const end = Date.now() + ${takesTurns ? 1500 : 60_000};
      while (!fs.readFileSync(file, "utf8").includes("((") && Date.now() < end) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 20);
      fs.appendFileSync(file, ")")`;
    const project = driven(flow({ a: [node(meets)] }), { a: [EDIT] }, { config });
    expect(project.run(...each(project, "One", "Two"), "--jobs", "2").code).toBe(0);
    expect(project.box.folder("home").read("inside")).toBe(takesTurns ? "()()" : "(())");
  });

  test("pauses as a whole at a usage limit, also one that is printed as a reply, and tend goes on", () => {
    const project = driven(ONE, { a: [{ say: "You've hit your usage limit." }] });
    const { repo, run, turns, rewrite } = project;
    const args = [...each(project, "1", "2", "3", "4", "5", "6"), "--jobs", "2"];
    const { code, stdout } = run(...args, "--pretty");
    expect([code, repo.tgp("runs").json.runs.length]).toEqual([1, 2]);
    expect(turns().length).toBeLessThanOrEqual(6);
    expect(stdout).toMatch(/→ tgp tend[\s\S]*The same command starts the titles that are left/);
    rewrite({ a: [EDIT] });
    expect(repo.tgp("tend").json.runs.map(({ verified }) => verified)).toEqual([true, true]);
    expect(run(...args).json.runs.map(({ verified }) => verified)).toEqual(Array(6).fill(true));
  });

  test("marks an override, and never calls an empty change verified", () => {
    const project = driven(flow({ a: [node("process.exit(1)")] }), { "One/a": [EDIT] });
    const args = each(project, "One", "Empty");
    for (const { run_id } of project.run(...args).json.runs)
      project.repo.tgp("skip", run_id, "a", "--override", "--reason", "Fine");
    expect(project.run(...args, "--pretty").stdout).toMatch(
      /one +done +verified, OVERRIDDEN .*\n\S+empty +done +OVERRIDDEN /,
    );
  });
});
