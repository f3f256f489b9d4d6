import { readdirSync } from "node:fs";
import { describe, expect, test, vi } from "vitest";
import { parse } from "yaml";
import { sandbox, WINDOWS } from "../support/sandbox.ts";
import { lacks } from "../support/tools.ts";

/** Make starts faster than npm. */
const make = (targets: Record<string, string>) => ({
  Makefile: Object.entries(targets)
    .map(([name, recipe]) => `.PHONY: ${name}\n${name}:\n\t${recipe}\n`)
    .join(""),
});

function initialised(files: Record<string, string>, env = {}) {
  const repo = sandbox().repo(files).with(env);
  const notes = repo.tgp("init").json.notes.join("\n");
  const text = repo.read(".tgp/config.yaml");
  const doctor = () =>
    repo
      .tgp("doctor")
      .json.checks.filter(({ check }) => check === "commands")
      .map(({ status }) => status);
  expect([
    repo.git("status", "--porcelain", "--ignored"),
    readdirSync(repo.env.TMPDIR).filter((name) => name.startsWith("tgp")),
  ]).toEqual(["?? .tgp/", []]);
  return { repo, notes, text, commands: parse(text).commands, doctor };
}

describe.skipIf(WINDOWS || lacks("make"))("init tries the commands that it finds", () => {
  test("and leaves out the part that fails, saying why", () => {
    const { commands, notes, text, doctor } = initialised(
      make({ test: "touch out", lint: "@echo a.c: error: bad; false", "fmt-check": "true" }),
    );
    expect(commands).toEqual({ test: "make test", lint: "make fmt-check" });
    expect(notes).toMatch(/make lint fails on the project as it is.*\n {2}\| a\.c: error: bad/);
    expect(text).toMatch(/# Left out, since it fails.*: make lint\n/);
    expect(doctor()).toEqual(["ok"]);
  });

  test("and one that rewrites files, whose edits the user never sees", () => {
    const { commands, notes } = initialised({
      ...make({ lint: "sh tidy.sh" }),
      "tidy.sh": "echo tidy > a.c",
      "a.c": "untidy\n",
    });
    expect([commands.lint, notes]).toEqual([null, expect.stringContaining("rewrites files (a.c)")]);
  });

  test("keeps a suite in which a test already fails, but not a command that gets to no test", () => {
    const files = { "a.test.js": 'require("node:test")("old", () => { throw new Error("still") });\n' };
    const red = initialised({ ...files, ...make({ test: "node --test" }) });
    expect([red.commands.test, red.notes]).toEqual(["make test", expect.stringContaining("1 failure already")]);
    expect(initialised({ ...files, ...make({ test: "false && node --test" }) }).commands.test).toBeUndefined();
  });

  test("keeps what cannot run before the dependencies are installed, but not a missing linter beside tests that run", () => {
    const manifest = { scripts: { lint: "a-linter ." }, devDependencies: { "a-linter": "1" } };
    const fresh = initialised({ "package.json": JSON.stringify(manifest) });
    expect([fresh.commands.lint, fresh.notes, fresh.doctor()]).toEqual([
      "npm run lint",
      expect.stringContaining("(npm install)"),
      ["warning"],
    ]);
    expect(initialised(make({ test: "true", lint: "a-linter ." })).commands.lint).toBeNull();
  });

  test("for a bounded time, after which a command is kept untried", () => {
    const { commands, doctor } = initialised(make({ test: "sleep 600" }), { TGP_INIT_TIMEOUT: "0.2" });
    expect([commands.test, doctor()]).toEqual(["make test", ["warning"]]);
  });

  test("also those of a config that is there, and doctor holds a failure against it until it is mended", () => {
    const { repo, doctor } = initialised({ "a.txt": "bad\n" });
    const config = "commands: { test: null, lint: grep good a.txt }\n";
    expect(repo.write({ ".tgp/config.yaml": config }).tgp("init").json.notes[0]).toContain(
      "commands.lint (grep good a.txt) fails",
    );
    expect([repo.read(".tgp/config.yaml").startsWith(config), doctor()]).toEqual([true, ["fault"]]);
    repo.write({ "a.txt": "good\n" }).tgp("init");
    expect(doctor()).toEqual(["ok"]);
    repo.write({ "a.txt": "bad again\n" }).tgp("init");
    repo.with({ TGP_INIT_TIMEOUT: "0" }).tgp("init");
    expect(doctor()).toEqual(["fault"]);
  });

  test("and keeps what the user edits meanwhile, or changes nothing if it is interrupted", async () => {
    const repo = sandbox().repo({
      ...make({ test: 'touch "$$HOME/begun"; until [ -f "$$HOME/go" ]; do sleep 0.05; done' }),
      "AGENTS.md": "",
    });
    const home = repo.box.folder("home");
    const begin = async () => {
      home.write({ begun: null });
      const init = repo.spawn("init");
      await vi.waitUntil(() => home.has("begun"), 60_000);
      return init;
    };
    const first = await begin();
    first.child.kill("SIGINT");
    expect([(await first.ended).json.error.code, repo.git("status", "--porcelain")]).toEqual(["INTERRUPTED", ""]);
    const second = await begin();
    repo.write({ "AGENTS.md": "Be kind.\n" });
    home.write({ go: "" });
    await second.ended;
    expect(repo.read("AGENTS.md")).toMatch(/^Be kind.*tgp next/s);
  });
});
