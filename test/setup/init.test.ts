import { readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { push } from "../support/hooked.ts";
import { sandbox } from "../support/sandbox.ts";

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
    ["bugfix", "feature", "refactor", "review", "signoff"].map((name) => `${name}.yaml`),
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
    ".tgp/config.yaml": "commands: { lint: null }\n",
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

test("keeps its own files out of Prettier's check", () => {
  const repo = sandbox().repo({ "package.json": '{"devDependencies":{"prettier":"3"}}', ".prettierignore": "a\r\nb" });
  repo.tgp("init");
  expect(repo.read(".prettierignore")).toBe("a\r\nb\r\n/.tgp/\r\n**/skills/tgp/\r\n");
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
