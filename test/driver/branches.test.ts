import { existsSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { block, driven, eventually } from "../support/driven.ts";
import { flow, node, SAID } from "../support/flows.ts";
import { WINDOWS } from "../support/sandbox.ts";

const EDIT = { writes: { "a.txt": "new\n", "gone.txt": null } };
const files = { "gone.txt": "old\n", ".gitignore": "deps/\n.env\n" };

describe.skipIf(WINDOWS)("--worktree", () => {
  test("field fault: it is cut from where the user stands, is set up, and leaves a finished branch and the checkout alone", () => {
    const setup = 'mkdir deps && cp "$TGP_CHECKOUT/.env" .env';
    const needsSetup = node('fs.statSync("deps"); fs.statSync(".env"); fs.statSync("topic.txt")');
    const { repo, run, turns } = driven(
      flow({ a: [needsSetup] }),
      { a: [EDIT] },
      { config: { commands: { setup } }, files },
    );
    repo.git("switch", "-qc", "topic");
    const head = repo.write({ "topic.txt": "mine\n" }).commit("topic");
    repo.write({ ".env": "A=1\n", "draft.txt": "unsaved\n" });
    const before = repo.git("status", "--porcelain", "--branch");

    const { code, json } = run("flow", "--worktree", "--title", "# Café: $(id) & more");
    expect([code, json.state, json.branch, json.verified]).toEqual([0, "done", "tgp/cafe-id-more", undefined]);
    // "Verified" would be untrue, since no run covers topic.txt.
    expect(json.warnings.join()).toMatch(/starts from commits that main lacks, and does not verify .*topic\.txt/);
    expect(repo.tgp("verify", "--base", "topic", "--head", json.branch).json.ok).toBe(true);
    expect(json.warnings).toContain("Not committed, and so not in the new worktree: draft.txt.");
    expect(repo.git("show", "--format=%P%n%B", "--name-status", json.branch)).toBe(
      `${head}\n# Café: $(id) & more\n\nTgp-Run: ${json.run_id}\n\n\nA\ta.txt\nD\tgone.txt`,
    );
    expect(repo.git("status", "--porcelain", "--branch")).toBe(before);
    expect([turns()[0].cwd.startsWith(repo.dir), existsSync(turns()[0].cwd)]).toEqual([false, false]);
  });

  test("field fault: uncommitted config is refused, not ignored; a failed set-up leaves nothing", () => {
    const { repo, run } = driven(flow({ a: [SAID] }), {});
    repo.write({
      ".tgp/config.yaml": `${repo.read(".tgp/config.yaml")}commands: { setup: "echo no network; exit 7" }\n`,
    });
    expect(run("flow", "--worktree").json.error.message).toContain("would lack your changes to .tgp/config.yaml");
    repo.commit("setup");
    expect(run("flow", "--worktree").json.error.message).toMatch(/commands.setup failed.*\nno network\n\(exit code 7/);
    expect([repo.git("branch", "--format=%(refname)"), repo.git("worktree", "list").split("\n").length]).toEqual([
      "refs/heads/main",
      1,
    ]);
  });

  test("a worktree that holds uncommitted work is kept, and a refused commit is made on the next call", () => {
    const { repo, run } = driven(flow({ a: [SAID] }), {
      a: [{ writes: { "a.txt": "new\n", "server.pem": "not the run's" } }],
    });
    repo.git("config", "status.showUntrackedFiles", "no");
    repo.write({ ".git/hooks/pre-commit": "#!/bin/sh\necho not today; exit 1\n" }, 0o755);
    const refused = run("flow", "--worktree");
    expect([refused.code, refused.json.error.message]).toEqual([1, expect.stringContaining("not today")]);
    expect(refused.json.error.hint).toMatch(/--note "<what to fix>"\nTo go on: tgp run \S+$/);
    repo.write({ ".git/hooks/pre-commit": null });
    const { json } = run(refused.json.run_id);
    expect([json.verified, existsSync(`${json.worktree}/server.pem`)]).toEqual([true, true]);
    expect(repo.git("diff", "--name-only", "main", json.branch)).toBe("a.txt");
  });
});

test.skipIf(WINDOWS)("the work is committed before it asks, and approving is the last step", () => {
  const { repo, run } = driven(flow({ a: [{ type: "manual" }] }), { a: [EDIT] }, { files });
  const { run_id, branch, worktree, verified } = run("flow", "--worktree").json;
  expect([verified, repo.git("diff", "--name-only", "main", branch)]).toEqual([undefined, "a.txt\ngone.txt"]);
  expect(repo.tgp("approve", run_id).json).toMatchObject({ state: "done", branch, verified: true });
  expect([existsSync(worktree), repo.git("rev-list", "--count", `main..${branch}`)]).toEqual([false, "1"]);
});

describe.skipIf(WINDOWS)("--each", () => {
  const PROTECTED = { writes: { ".github/workflows/ci.yml": "on: push\n" } };

  test("one that waits or fails holds up no other, and a second call does only what is left", () => {
    const script = { a: [EDIT], "Waits/a": [PROTECTED], "Fails/a": [{ say: block({ cannot: "No such bug" }) }, EDIT] };
    const { box, repo, run, turns } = driven(flow({ a: [SAID] }), script, { files });
    const remote = box.remoteFor(repo);
    const each = [
      "flow",
      "--each",
      box.folder("lists").write({ t: "\uFEFFWaits\r\n\r\nFails\r\n Runs \r\nRuns\r\n" }).path("t"),
      "--jobs",
      "2",
    ];
    const first = run(...each);
    const rows = ({ json }) => json.runs.map(({ branch, state, verified }) => [branch, state, verified]);
    expect([first.code, ...rows(first)]).toEqual([
      3,
      ["tgp/waits", "awaiting_approval", undefined],
      ["tgp/fails", "blocked", undefined],
      ["tgp/runs-2", "done", true],
    ]);

    repo.tgp("approve", first.json.runs[0].run_id, "a");
    repo.tgp("retry", first.json.runs[1].run_id, "a");
    const { code, stdout } = run(...each, "--pretty");
    expect([code, turns().length]).toEqual([0, 4]);
    expect(stdout).toMatch(
      /branch +outcome +proof .* title\n(tgp\/\S+ +done +verified +0 .*(Waits|Fails|Runs)\n){3}total/,
    );
    expect(repo.tgp("verify", "--head", "tgp/fails").code).toBe(0);
    expect(remote.git("for-each-ref", "--format=%(refname)")).toBe("refs/heads/main");
  });

  test("with --wait, a run that waits gives its job to the next", async () => {
    const { repo, spawn, turn } = driven(flow({ a: [SAID] }), { a: [EDIT], "One/a": [PROTECTED] }, { files });
    const driver = spawn("flow", "--each", "-", "--wait");
    driver.child.stdin.end("One\nTwo\n");
    await eventually(() => repo.git("log", "--branches", "--format=%s").includes("Two"));
    repo.tgp("approve", (await turn(1)).run, "a");
    expect((await driver.ended).json.runs.map(({ verified }) => verified)).toEqual([true, true]);
  });
});
