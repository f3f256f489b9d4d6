import { linkSync, readdirSync, statSync } from "node:fs";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { push } from "../support/hooked.ts";
import { PACKAGE, sandbox, WINDOWS } from "../support/sandbox.ts";

const PROJECT = { "package.json": '{"scripts":{"test":"node -e 0"}}\n' };

test("sets a project up, as its dry run said, and a second run changes nothing", () => {
  const box = sandbox();
  const repo = box.repo({ ...PROJECT, "src/a.js": "" });
  box.remoteFor(repo);
  const init = (...flags: string[]) => repo.in("src").tgp("init", "--ci", "github", "--agent", "claude", ...flags).json;
  const planned = init("--dry-run");
  expect([repo.git("status", "--porcelain"), repo.has(".git/tgp-hooks"), repo.has(".git/tgp")]).toEqual([
    "",
    false,
    false,
  ]);
  const { changed, next } = init();
  expect(changed).toEqual(planned.changed);
  expect(init()).toMatchObject({ changed: [], next: [] });

  expect(readdirSync(repo.path(".tgp/workflows"))).toEqual(
    readdirSync(`${PACKAGE}/workflows`).filter((name) => name !== "dummy-12.yaml"),
  );
  expect(parse(repo.read(".tgp/config.yaml"))).toMatchObject({
    commands: { test: "npm test", lint: null },
    protect: expect.arrayContaining(["package.json"]),
  });
  expect(parse(repo.read(".tgp/config.yaml")).require).toEqual([{ paths: ["**"] }]);
  expect(repo.tgp("doctor").json.ok).toBe(true);
  repo.git(
    ...next
      .join("\n")
      .match(/git (add .*)/)[1]
      .split(" "),
  );
  repo.git("commit", "-qm", "Adopt tgp");
  expect(repo.git("status", "--porcelain")).toBe("");
  expect(push(repo, "main").code).toBe(0);
  expect(repo.tgp("start", "feature").code).toBe(0);
});

test("keeps every edit and deletion of the user's", () => {
  const repo = sandbox().repo(PROJECT);
  repo.tgp("init", "--ci", "github");
  const edits = {
    ".tgp/config.yaml": `commands: { lint: null }\n${/^upgrade_tgp.*/m.exec(repo.read(".tgp/config.yaml"))}\n`,
    ".tgp/workflows/review.yaml": null,
    ".tgp/workflows/bugfix.yaml": "# mine\n",
    ".github/workflows/tgp.yml": "# mine\n",
  };
  const { changed, notes } = repo.write(edits).tgp("init", "--ci", "github").json;
  expect(changed).toEqual([]);
  expect(notes.join("\n")).toMatch(/test: "npm test"[\s\S]*tgp\.yml is there already/);
});

test("leaves a missing test command unset, and writes down an unusual trunk", () => {
  const repo = sandbox().repo(undefined, "repo", ["-b", "develop"]);
  expect(repo.tgp("init").json.notes[0]).toContain("commands.test");
  expect(parse(repo.read(".tgp/config.yaml"))).toMatchObject({ commands: { lint: null }, trunk: "develop" });
  expect(repo.tgp("start", "feature").json.error.code).toBe("CONFIG_INVALID");
});

test.each([undefined, "", "a\n", "a\r\nb"])("keeps its files out of Prettier's check, until --undo: %j", (ignored) => {
  const repo = sandbox().repo({ ".prettierrc": "{}\n", ...(ignored !== undefined && { ".prettierignore": ignored }) });
  repo.tgp("init");
  expect(repo.read(".prettierignore").split(/\r?\n/)).toEqual(expect.arrayContaining(["/.tgp/", "**/skills/tgp/"]));
  repo.tgp("init", "--undo");
  expect(repo.git("status", "--porcelain")).toBe("?? .tgp/");
});

test("adds its job to a GitLab pipeline, in a stage that the pipeline has", () => {
  const pipeline = "stages: [build, ship]\r\nbuild:\r\n  stage: build\r\n  script: [!reference [.a, b]]";
  const repo = sandbox().repo({ ".gitlab-ci.yml": pipeline });
  repo.tgp("init", "--ci", "gitlab");
  expect(repo.read(".gitlab-ci.yml").startsWith(pipeline)).toBe(true);
  expect(parse(repo.read(".gitlab-ci.yml"), { logLevel: "error" })["tgp-verify"].stage).toBe("build");
  expect(repo.tgp("init", "--ci", "gitlab").json.changed).toEqual([]);
});

test("writes nothing when a part of it cannot be done", () => {
  const repo = sandbox().repo(PROJECT);
  expect(repo.tgp("init", "--agent", "clippy").json.error.code).toBe("USAGE");
  expect(repo.write({ ".tgp": "a file" }).tgp("init").json.error.message).toContain(".tgp");
  expect(repo.has(".git/hooks/pre-commit")).toBe(false);
});

test("--undo takes out the hooks and the agents, and leaves .tgp/", () => {
  const repo = sandbox().repo({ ...PROJECT, "CLAUDE.md": "Be brief.\n" });
  repo.tgp("init");
  repo.tgp("init", "--undo", "--agent", "claude");
  expect(repo.has(".git/hooks/pre-commit")).toBe(true);
  repo.tgp("init");
  repo.tgp("init", "--undo");
  expect([repo.git("status", "--porcelain"), repo.has(".git/hooks/pre-commit")]).toEqual(["?? .tgp/", false]);
  expect(repo.tgp("init", "--undo").json.changed).toEqual([]);
});

test.skipIf(WINDOWS)("a write that runs out of room leaves every file as it was", () => {
  const repo = sandbox().repo({ "AGENTS.md": "Be kind.\n".repeat(9000) });
  repo.write({ ".git/hooks/pre-commit": "#!/bin/sh\n" }, 0o755);
  const { json } = repo.exec("sh", ["-c", "ulimit -f 64; tgp init"]);
  expect(json.error).toMatchObject({ code: "DISK_FULL", message: expect.stringContaining("AGENTS.md") });
  expect([repo.git("status", "--porcelain"), repo.has(".tgp")]).toEqual(["", false]);
  expect(readdirSync(repo.path(".git/hooks")).filter((name) => !name.endsWith(".sample"))).toEqual(["pre-commit"]);
});

test.skipIf(WINDOWS)("a file keeps its mode and its second name", () => {
  const repo = sandbox().repo(null).write({ "AGENTS.md": "Be kind.\n", ".mcp.json": "{}" }, 0o600);
  linkSync(repo.path("AGENTS.md"), repo.path("RULES.md"));
  repo.tgp("init");
  expect(statSync(repo.path(".mcp.json")).mode & 0o777).toBe(0o600);
  expect(repo.read("RULES.md")).toContain("tgp next");
});

test("says what git ignores of what it wrote, and so does doctor until its hint is followed", () => {
  const repo = sandbox().repo({ ".gitignore": ".claude/\n.mcp.json\n" });
  expect(repo.tgp("init", "--agent", "claude").json.notes).toContainEqual(
    expect.stringMatching(/^Git ignores \.mcp\.json, \.claude/),
  );
  const agents = () => repo.tgp("doctor").json.checks.find(({ check }) => check === "agents");
  repo.git(...agents().hint.split(": git ")[1].split(" "));
  expect(agents().status).toBe("ok");
});

test("in a sparse checkout, it writes over nothing that is left out", () => {
  const repo = sandbox().repo({ ".claude/settings.json": '{"model":"ours"}', "lefthook.yml": "pre-commit: {}\n" });
  repo.tgp("init", "--agent", "claude");
  repo.git("add", "-A");
  repo.git("commit", "--no-verify", "-qm", "Adopt tgp");
  repo.git("sparse-checkout", "set", "src");
  const { changed, notes } = repo.tgp("init", "--agent", "claude", "--ci", "github").json;
  expect(changed.map(({ path }) => path)).toEqual([".github/workflows/tgp.yml"]);
  expect(notes.join()).toContain("git sparse-checkout add .tgp .agents .claude");
  const hooks = () => repo.tgp("doctor").json.checks.find(({ check }) => check === "hooks");
  repo.git(...hooks().hint.split(": git ")[1].split(" "));
  expect(hooks().status).toBe("ok");
});
