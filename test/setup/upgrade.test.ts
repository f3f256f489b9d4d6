// A project as the init of tgp 0.1.0 left it.
import { readdirSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { type Folder, PACKAGE, sandbox } from "../support/sandbox.ts";
import { stored } from "../support/stored-runs.ts";

const bundled = (name: string) => readFileSync(`${PACKAGE}/workflows/${name}.yaml`, "utf8");
const finding = (repo: Folder, name: string) => repo.tgp("doctor").json.checks.filter(({ check }) => check === name);

test("unedited workflows are brought up to date in their own line ends, new ones are added, and the rest is the project's", () => {
  const repo = stored("format-1/own-workflows").repo.with({ TGP_INIT_TIMEOUT: "0" });
  const path = (name: string) => `.tgp/workflows/${name}.yaml`;
  const edited = `${repo.read(path("feature"))}# ours\n`;
  repo.write({
    [path("bugfix")]: `\uFEFF${repo.read(path("bugfix")).replaceAll("\n", "\r\n")}`,
    [path("feature")]: edited,
    [path("review")]: null,
  });
  const before = readdirSync(repo.path(".tgp/workflows"));
  expect(finding(repo, "workflows")).toMatchObject([
    { status: "warning", message: expect.stringMatching(/: bugfix, refactor/) },
  ]);

  expect(repo.tgp("init").json.notes).toContainEqual(expect.stringContaining("Your own feature"));
  expect(repo.read(path("bugfix"))).toBe(bundled("bugfix").replaceAll("\n", "\r\n"));
  expect([repo.read(path("refactor")), repo.read(path("feature"))]).toEqual([bundled("refactor"), edited]);
  const added = readdirSync(repo.path(".tgp/workflows")).filter((name) => !before.includes(name));
  expect(added).toEqual(["change.yaml", "migrate.yaml", "plan-and-build.yaml"]);
  expect(finding(repo, "workflows")).toMatchObject([{ status: "ok" }]);
  expect(repo.write({ [path("change")]: null }).tgp("init").json.changed).toEqual([]);
});

test("so are the agents' hooks and block, and the first line of the git hooks", () => {
  const repo = sandbox().repo();
  repo.tgp("init", "--agent", "claude");
  const today = Object.fromEntries(
    ["AGENTS.md", ".claude/settings.json", ".git/hooks/pre-push"].map((path) => [path, repo.read(path)]),
  );
  const former =
    "- Do what the `instruction` in each reply says, and only the open task. Report it as its `report_with` shows.";
  const old = (text: string) =>
    text
      .replace(/- I, the user.*\n.*/, former)
      .replaceAll("; exit 0", "")
      .replace("/usr/bin/env sh", "/bin/sh");
  const age = () => repo.write(Object.fromEntries(Object.entries(today).map(([path, text]) => [path, old(text)])));
  expect(finding(age(), "agents")[0].message).toContain("AGENTS.md, .claude/settings.json is out of date");
  repo.tgp("init");
  expect(Object.keys(today).map((path) => repo.read(path))).toEqual(Object.values(today));
  age().tgp("init", "--undo");
  expect(Object.keys(today).filter((path) => repo.has(path))).toEqual([]);
});
