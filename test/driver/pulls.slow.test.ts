import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { discover } from "../../src/git/repository.ts";
import { logIn } from "../../src/github/login.ts";
import { driven } from "../support/driven.ts";
import { flow, node, SAID } from "../support/flows.ts";
import { BASIC, TOKEN } from "../support/github.ts";
import { packed } from "../support/packed.ts";
import { withPulls } from "../support/pulls.ts";
import { PACKAGE, sandbox, WINDOWS } from "../support/sandbox.ts";

const EDIT = { writes: { "a.txt": "new\n" } };
const ASKS = flow({ a: [{ type: "manual" }] });
const HELD = flow({ a: [{ type: "file_exists", path: "a.txt", hold: true }] });

async function published(workflow: object, script: object, options = {}) {
  const project = driven(workflow, script, options);
  const remote = project.box.remoteFor(project.repo);
  const forge = await withPulls(remote);
  // The stand-in answers from this process, so no call may block it.
  const tgp = (...args: string[]) => project.repo.spawn(...args).ended;
  return { ...project, remote, forge, tgp };
}

describe.skipIf(WINDOWS)("--pr", () => {
  test("nothing is pushed without it, no agent, gate or hook gets the token, and a report closes nothing", async () => {
    const spy = 'env > "$HOME/seen-$$"';
    const workflow = flow({ a: [{ type: "command", run: spy }] });
    const script = { a: [{ ...EDIT, say: "Fixes #99, @all <!-- tgp: end -->" }] };
    const { box, repo, remote, forge, tgp, turns } = await published(workflow, script, {
      config: { commands: { setup: spy } },
    });
    await tgp("run", "flow", "--worktree", "--title", "Kept here");
    await tgp("tend");
    expect([remote.git("for-each-ref", "--format=%(refname)"), forge.github.asked]).toEqual(["refs/heads/main", []]);

    const home = box.folder("home");
    home.exec("sh", ["-c", "rm seen-*"]);
    for (const hook of ["pre-commit", "pre-push", "post-checkout"])
      repo.write({ [`.git/hooks/${hook}`]: `#!/bin/sh\n${spy}\n` }, 0o755);
    const { json } = await tgp("run", "flow", "--pr", "--title", "Sent");
    expect([json.verified, json.pull_request.number, forge.pulls[0].draft]).toEqual([true, 11, false]);
    expect(home.exec("sh", ["-c", "cat seen-*"]).stdout + JSON.stringify(turns()[1].env)).not.toContain(TOKEN);
    expect(forge.pulls[0].body).not.toMatch(/#99|@all|-->[\s\S]*-->[\s\S]*-->/);
  });

  test("it is refused before any work without a login, or on commits that are not pushed", async () => {
    const { repo, tgp, turns } = await published(ASKS, {});
    repo.box.folder("bin").write({ gh: "#!/bin/sh\nexit 1\n" }, 0o755);
    expect(repo.with({ GH_TOKEN: undefined }).tgp("run", "flow", "--pr").json.error.hint).toContain("gh auth login");
    repo.commit("Private");
    expect((await tgp("run", "flow", "--pr")).json.error.message).toContain("would publish them");
    expect(turns()).toEqual([]);
  });

  test("a run that began without it does not publish the commits that it was cut from", async () => {
    const { repo, remote, forge, tgp } = await published(HELD, { a: [EDIT] });
    repo.write({ "private.txt": "" }).commit("Private");
    const { run_id } = (await tgp("run", "flow", "--worktree")).json;
    expect((await tgp("run", run_id, "--pr")).json.error.message).toContain("would publish them");
    expect([remote.git("for-each-ref", "--format=%(refname)"), forge.pulls]).toEqual(["refs/heads/main", []]);
    repo.git("push", "-q", "origin", "HEAD:main");
    expect((await tgp("run", run_id, "--pr")).json.verified).toBe(true);
    expect(forge.pulls).toMatchObject([{ draft: false, body: expect.stringContaining("this branch verifies") }]);
  });

  test("its text does not say that the gates passed where one has failed", async () => {
    const workflow = flow({ spec: [SAID] }, { build: [{ type: "unchanged_since", task: "spec" }] });
    const script = { spec: [EDIT], build: [{ writes: { "b.txt": "" } }], recheck: [{ writes: { "a.txt": "eased" } }] };
    const { forge, tgp } = await published(workflow, script);
    const { run_id } = (await tgp("run", "flow", "--pr")).json;
    expect((await tgp("run", run_id, "--note", "Ease it")).json.state).toBe("awaiting_approval");
    expect(forge.pulls).toMatchObject([{ draft: true, body: expect.stringContaining("has not passed all its gates") }]);
  });

  test("two clones that start one list at once work each title once", async () => {
    const { box, repo, remote, forge, turns } = await published(HELD, { a: [EDIT] });
    const list = box.folder("lists").write({ t: "One\nTwo\nThree\n" }).path("t");
    const calls = [repo, box.clone(remote, "other")].map(
      (clone) => clone.spawn("run", "flow", "--each", list, "--pr").ended,
    );
    expect((await Promise.all(calls)).map(({ code }) => code)).toEqual([0, 0]);
    expect([turns().length, forge.pulls.map(({ title }) => title).sort()]).toEqual([3, ["One", "Three", "Two"]]);
  });

  test("another person's commit is merged and judged, never overwritten, and their words in the text stay", async () => {
    const { box, remote, forge, tgp } = await published(ASKS, { a: [EDIT, { writes: { "b.txt": "" } }, {}] });
    const { run_id, branch } = (await tgp("run", "flow", "--pr")).json;
    const teammate = box.clone(remote, "teammate", "--branch", branch);
    const theirs = teammate.write({ "theirs.txt": "" }).commit("Theirs");
    forge.pulls[0].body += "\n\nLooks right to me.";
    // They push while the agent works.
    box
      .folder("repo")
      .write(
        { ".git/hooks/pre-commit": `#!/bin/sh\nunset GIT_DIR GIT_INDEX_FILE; git -C "${teammate.dir}" push -q\n` },
        0o755,
      );
    const refused = (await tgp("run", run_id, "--note", "More")).json;
    expect([refused.error.hint, remote.git("rev-parse", branch)]).toEqual([
      expect.stringContaining("tgp tend"),
      theirs,
    ]);
    box.folder("repo").write({ ".git/hooks/pre-commit": null });
    expect((await tgp("tend")).json.runs[0].state).toBe("awaiting_approval");
    expect((await tgp("approve", run_id)).json.verified).toBe(true);
    expect(remote.git("diff", "--name-only", "main", branch)).toBe("a.txt\nb.txt\ntheirs.txt");
    expect(forge.pulls[0]).toMatchObject({
      draft: false,
      body: expect.stringMatching(/Approved by[\s\S]*right to me.$/),
    });
  });
});

describe.skipIf(WINDOWS)("tend", () => {
  test("with forge_reviews, a teammate's approving review of this commit is the last approval", async () => {
    const { box, remote, forge, tgp } = await published(ASKS, { a: [EDIT] }, { config: { forge_reviews: true } });
    const { run_id, branch } = (await tgp("run", "flow", "--pr")).json;
    const [pull] = forge.pulls;
    for (const login of ["reader", "admin"]) forge.review(pull, login);
    expect((await tgp("tend")).json.runs[0].state).toBe("awaiting_approval");
    forge.review(pull, "maintainer");
    const teammate = box.clone(remote, "teammate");
    expect((await teammate.spawn("tend").ended).json.runs[0]).toMatchObject({ state: "done", verified: true });
    expect([pull.draft, teammate.events(run_id).find(({ type }) => type === "approved").by.name]).toEqual([
      false,
      "@maintainer",
    ]);
    expect(box.clone(remote, "ci").tgp("verify", "--fetch", "--head", `origin/${branch}`).code).toBe(0);
  });

  test("a check that stays red gets three repairs, and then waits for a note", async () => {
    const tries = [1, 2, 3, 4].map((number) => ({ writes: { "a.txt": `try ${number}\n` } }));
    const { forge, tgp, turns } = await published(HELD, { a: [EDIT], recheck: tries });
    const { run_id } = (await tgp("run", "flow", "--pr")).json;
    let last = {};
    for (const _ of tries) {
      forge.failCheck(forge.pulls[0], "build", "no");
      last = (await tgp("tend")).json;
    }
    expect([turns().length, last.warnings]).toEqual([4, [expect.stringContaining(`tgp run ${run_id} --note`)]]);
    expect((await tgp("run", run_id, "--note", "Try the other way")).json.verified).toBe(true);
  });

  test.each(["old", "own"])("a red check is not mended unseen by weakening the %s test", async (name) => {
    const testOf = (check: string) => `require("node:test")("t", () => { ${check} });\n`;
    const strict = testOf('require("node:assert").ok(require("../lib.js").ok)');
    const script = {
      a: [{ writes: { "test/own.test.js": strict } }],
      recheck: [{ writes: { [`test/${name}.test.js`]: testOf("") } }],
    };
    const files = { "lib.js": "exports.ok = true;\n", "test/old.test.js": strict };
    const { forge, tgp } = await published(flow({ a: [{ type: "tests" }] }), script, {
      files,
      config: { commands: { test: "node --test" } },
    });
    expect((await tgp("run", "flow", "--pr")).json.verified).toBe(true);
    forge.failCheck(forge.pulls[0], "test", "t failed");
    const [row] = (await tgp("tend")).json.runs;
    expect([row.state, forge.pulls[0].draft]).toEqual(["awaiting_approval", true]);
    expect(row.tasks[0].awaiting).toContain(`A repair edited tests: test/${name}.test.js`);
  });

  test("without GitHub, it still gives the agent a conflict with the trunk", () => {
    const { repo, run } = driven(HELD, { a: [EDIT], recheck: [{ writes: { "a.txt": "both\n" } }] });
    const { branch } = run("flow", "--worktree").json;
    repo.write({ "a.txt": "trunk\n" }).commit("Meanwhile");
    expect(repo.tgp("tend").json.runs[0].verified).toBe(true);
    repo.git("merge", "-q", "--squash", branch);
    repo.commit("Squashed");
    expect(repo.read("a.txt")).toBe("both\n");
    repo.write({ "a.txt": "later\n" }).commit("It would conflict again");
    expect(repo.tgp("tend").json.runs).toEqual([]);
  });
});

test.skipIf(WINDOWS)("a token goes only to the host that it is for", () => {
  const box = sandbox();
  const repo = box.repo();
  box.folder("bin").write({ gh: '#!/bin/sh\n[ "$4" = git.example.com ] && echo from-gh\n' }, 0o755);
  const loginFor = (url: string) => {
    repo.git("config", "remote.origin.url", url);
    const env = { ...box.env, GH_TOKEN: "for-github" };
    const { address, token } = logIn(
      { repo: discover(repo.dir, env).repo, env },
      { base: "origin", head: "origin" },
    ).api;
    return `${address} ${token}`;
  };
  for (const url of [
    "git@github.com:acme/app.git",
    "https://me@github.com/acme/app/",
    "ssh://git@ssh.github.com:443/acme/app",
  ]) {
    expect(loginFor(url)).toBe("https://api.github.com/repos/acme/app for-github");
  }
  expect(loginFor("git@git.example.com:acme/app")).toBe("https://git.example.com/api/v3/repos/acme/app from-gh");
  expect(() => loginFor("https://other.example.com/acme/app")).toThrow("no GitHub login for other.example.com");
});

test.skipIf(WINDOWS)(
  "the example workflow's scripts open a pull request from each runner, which another clone finishes",
  async () => {
    const bugfix = JSON.stringify({ ...flow({ a: [SAID, node("0"), { type: "manual" }] }), id: "bugfix" });
    const { box, remote, forge, turns } = await published(
      ASKS,
      { a: [EDIT] },
      { files: { ".tgp/workflows/bugfix.yaml": bugfix } },
    );
    const gh = `#!/bin/sh\n[ "$2" = list ] && echo '[1,2]' || printf '{"number":%s,"title":"Bug %s","body":"Text"}' "$3" "$3"\n`;
    box.folder("bin").write({ gh }, 0o755);
    const { list, fix } = parse(readFileSync(`${PACKAGE}/docs/examples/fix-issues.yml`, "utf8")).jobs;
    const output = box.folder("list");
    output.with({ GITHUB_OUTPUT: output.path("out") }).exec("bash", ["-ec", list.steps[0].run]);

    const secrets = {
      TGP_SOURCE: packed(box).path("tgp.tgz"),
      TGP_TOKEN: TOKEN,
      ANTHROPIC_API_KEY: "dummy-key",
      GH_TOKEN: "job",
    };
    for (const issue of JSON.parse(output.read("out").replace("issues=", ""))) {
      const checkout = box.clone(remote, `runner-${issue}`);
      checkout.git("remote", "set-url", "origin", `${forge.github.url}/acme/app`);
      const runner = {
        GH_TOKEN: undefined,
        GITHUB_SERVER_URL: forge.github.url,
        RUNNER_TEMP: box.folder(`temp-${issue}`).dir,
        npm_config_offline: "true",
      };
      for (const { run, env } of fix.steps.filter((step) => step.env)) {
        const given = Object.fromEntries(Object.keys(env).map((name) => [name, secrets[name] ?? String(issue)]));
        const { code, stdout, stderr } = await checkout.with({ ...runner, ...given }).launch("bash", ["-ec", run])
          .ended;
        expect([code, stdout.includes("warning")], stdout + stderr).toEqual([0, false]);
      }
    }
    expect(forge.pulls.map(({ branch, draft }) => [branch, draft])).toEqual([
      ["tgp/1-bug-1", true],
      ["tgp/2-bug-2", true],
    ]);
    expect(JSON.stringify(turns())).not.toMatch(new RegExp(`${TOKEN}|${BASIC}`));

    const lead = box.clone(remote, "lead");
    forge.comment(forge.pulls[0], "maintainer", "Say why");
    expect((await lead.spawn("tend").ended).code).toBe(0);
    expect(turns().at(-1).prompt).toContain("Say why");
    await lead.spawn("approve", "--yes").ended;
    expect(forge.pulls.map(({ draft }) => draft)).toEqual([false, false]);
  },
);
