// Nothing that runs in the copy may change the user's files, packages or data, or outlive the call.
import { existsSync, readdirSync, symlinkSync } from "node:fs";
import { expect, test, vi } from "vitest";
import { EMPTY, FIX, HEAD, NEG, OLD, ONE, proveIn, proving, scripts } from "../support/proving.ts";
import { WINDOWS } from "../support/sandbox.ts";
import { lacks } from "../support/tools.ts";

test.skipIf(WINDOWS)(
  "field fault: old code that deletes data reaches none of it through a link or a path in .env",
  () => {
    const clean = (filter) =>
      `const fs = require("fs");\nexports.clean = (folder) => fs.readdirSync(folder)${filter}.forEach((name) => fs.rmSync(\`\${folder}/\${name}\`));\n`;
    const { prove, repo } = proving(
      { ".gitignore": "data\nown\n.env\nnode_modules\n", "f.js": clean(""), "test/a.js": HEAD + EMPTY },
      "node --test",
    );
    const places = [
      "../linked",
      "../tracked",
      "../named",
      "../near",
      "../package",
      "own/a",
      "own/b",
      "node_modules/dep",
    ];
    for (const place of places) repo.write({ [`${place}/photos.db`]: "" });
    for (const [target, path] of [
      ["../linked", "data"],
      ["../tracked", "outward"],
      ["own/a", "inward"],
      ["../package", "node_modules/linked"],
    ])
      symlinkSync(repo.path(target), repo.path(path));
    repo.write({ ".env": `A=${repo.path("own/b")}\nB="${repo.path("../named")}"\nC=../near\n` }).commit("Link");
    const each = `const named = require("fs").readFileSync(".env", "utf8").match(/(?<==)\\S+/g).map((text) => text.replaceAll('"', ""));
["data", "outward", "inward", "node_modules/linked", "node_modules/dep", ...named].forEach((folder, number) =>
  t(\`keeps \${number}\`, () => { require("../f").clean(folder); a.equal(require("fs").readdirSync(folder).length, 1); }));\n`;
    const report = prove({
      "f.js": clean('.filter((name) => name.endsWith(".tmp"))'),
      "test/a.js": HEAD + EMPTY + each,
    });
    expect(places.filter((place) => !repo.has(`${place}/photos.db`))).toEqual([]);
    expect([report.code, report.proved.length]).toEqual([0, 8]);
  },
);

test("field fault: what a step generates into node_modules stays the worktree's", () => {
  const generate =
    'const fs = require("fs");\nfs.mkdirSync("node_modules/.client", { recursive: true });\nfs.writeFileSync("node_modules/.client/index.js", fs.readFileSync("schema.js"));\n';
  const uses = (text) => text.replaceAll("../f", "../node_modules/.client");
  const { prove, repo } = proving({
    ...scripts({ pretest: "node generate.js", test: "node --test" }),
    "generate.js": generate,
    "schema.js": OLD,
    "test/a.js": uses(HEAD + ONE),
  });
  repo.write(Object.fromEntries(Array.from({ length: 4100 }, (_, n) => [`node_modules/p${n % 40}/${n}.js`, ""])));
  expect(prove({ "schema.js": FIX, "test/a.js": uses(HEAD + ONE + NEG) }).found).toEqual(["proved neg"]);
  expect(repo.read("node_modules/.client/index.js")).toBe(FIX);
});

test.skipIf(WINDOWS || lacks("python3")).each([".venv", "../outside"])(
  "field fault: a command that installs the project leaves the environment in %s as the worktree's run left it",
  (folder) => {
    const install =
      'import os, sysconfig\nopen(sysconfig.get_path("purelib") + "/pk.pth", "w").write(os.path.abspath("src"))\n';
    const cases = (...values) =>
      `import unittest, pk\nclass T(unittest.TestCase):\n${values.map((value) => `    def test_${value}(self): self.assertGreater(pk.V, ${value})\n`).join("")}`;
    const { repo } = proving({ "install.py": install, "src/pk.py": "V = 1\n", "test_pk.py": cases(0) });
    repo.exec("python3", ["-m", "venv", "--without-pip", folder]);
    const active = repo.with({ VIRTUAL_ENV: repo.path(folder), PATH: `${repo.path(folder)}/bin:${repo.env.PATH}` });
    active.write({ "src/pk.py": "V = 2\n", "test_pk.py": cases(0, 1) });
    expect(proveIn(active, "--command", "python install.py && python -m unittest").found).toEqual([
      "proved T > test_1",
    ]);
    expect(active.in("..").exec("python", ["-c", "import pk; print(pk.__file__)"]).stdout.trim()).toBe(
      repo.path("src/pk.py"),
    );
  },
);

test.skipIf(WINDOWS || lacks("python3"))("tests that import an installed copy of the changed file give no pass", () => {
  const { repo, prove } = proving(
    {
      "src/pk.py": "V = 1\n",
      "test_pk.py":
        "import unittest, pk\nclass T(unittest.TestCase):\n    def test_v(self): self.assertEqual(pk.V, 1)\n",
    },
    ".venv/bin/python -m unittest",
  );
  repo.exec("python3", ["-m", "venv", "--without-pip", ".venv"]);
  repo
    .in(repo.exec(".venv/bin/python", ["-c", "import site; print(site.getsitepackages()[0])"]).stdout.trim())
    .write({ "pk.py": "V = 1\n" });
  expect(prove({ "src/pk.py": "V = 2\n" }).concerns).toMatchObject([
    { kind: "unverified", note: expect.stringContaining("installed copy of src/pk.py") },
  ]);
});

test.skipIf(WINDOWS)("field fault: a server that a test detaches ends with the run", () => {
  const serves = `t("serves", () => {
  const child = require("child_process").spawn("sleep", ["600"], { detached: true, stdio: "ignore" });
  child.unref();
  require("fs").appendFileSync(require("os").homedir() + "/pids", child.pid + " ");
});\n`;
  const { prove, repo } = proving({ "f.js": OLD, "test/a.js": HEAD + serves }, "node --test");
  expect(prove({ "f.js": FIX }).code).toBe(0);
  const pids = repo.in(repo.box.home).read("pids").trim().split(" ");
  expect(pids).toHaveLength(2);
  expect(repo.exec("ps", ["-o", "args=", "-p", pids.join()]).stdout).not.toContain("sleep 600");
});

test.skipIf(WINDOWS).each(["SIGHUP", "SIGTERM", "SIGKILL"])(
  "field fault: after %s, the next call leaves nothing behind",
  async (signal) => {
    const { repo } = proving({ "old.txt": "" });
    const left = () => readdirSync(`${repo.box.dir}/tmp`).filter((name) => name.startsWith("tgp-"));
    const { child, ended } = repo
      .write({ "old.txt": null })
      .spawn("prove", "--command", 'test ! -f old.txt || { touch "$HOME/began"; sleep 60; }');
    await vi.waitFor(() => expect(existsSync(`${repo.box.home}/began`)).toBe(true), { timeout: 60_000 });
    child.kill(signal);
    await ended;
    if (signal !== "SIGKILL") expect(left()).toEqual([]);
    expect(proveIn(repo, "--command", "true").code).toBe(0);
  },
);

test("field fault: a test that hangs at the base is stopped, is a proof, and hides no other", () => {
  const { prove } = proving(
    { "f.js": "exports.f = (x) => { while (x < 0); return x + 1; };\n", "test/a.js": HEAD + NEG + ONE },
    "node --test",
  );
  expect(prove({ "f.js": FIX }, "--timeout", "8")).toMatchObject({
    code: 0,
    found: ["proved neg"],
    tests: [{ how: "timed_out" }],
  });
});
