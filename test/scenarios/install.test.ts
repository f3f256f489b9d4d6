// The package as a new user gets it. These install from the npm registry, so they run only with TGP_TEST_ALL=1.
import { cpSync, existsSync, readdirSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { Folder, PACKAGE, sandbox } from "../support/sandbox.ts";

const SLOW = 600_000;

/** A repository with the files of this checkout, and nothing built or installed. */
function freshClone() {
  const box = sandbox();
  const source = box.repo(null, "source");
  const files = new Folder(box, PACKAGE).git(
    "-c",
    "safe.directory=*",
    "ls-files",
    "-z",
    "--cached",
    "--others",
    "--exclude-standard",
  );
  for (const file of files.split("\0").filter((name) => name && existsSync(join(PACKAGE, name)))) {
    cpSync(join(PACKAGE, file), source.path(file));
  }
  source.commit("tgp");
  // npm keeps the user's own registry settings and cache, and none of the `npm test` that started this.
  const outside = Object.entries(process.env).filter(([name]) =>
    /^(https?_proxy|no_proxy|NODE_EXTRA_CA_CERTS|npm_config_(registry|cache))$/i.test(name),
  );
  const env = {
    ...Object.fromEntries(outside),
    PATH: process.env.PATH,
    npm_config_userconfig: join(homedir(), ".npmrc"),
    npm_config_prefer_offline: "true",
  };
  const npm = (folder, ...args) => folder.with(env).exec("npm", args);
  return { box, source, npm, url: `git+file://${source.dir}` };
}

function expectTheDemo({ code, stdout, stderr }) {
  expect([code, code === 0 ? "" : stdout + stderr]).toEqual([0, ""]);
  expect(stdout).toMatch(
    /fix: failed 1 of \d gates, attempt 1\/3[\s\S]*approval: approved by Demo reviewer; run complete[\s\S]*UNCOVERED/,
  );
}

test("tgp demo plays a run and both verdicts of verify, even in an agent's shell, and leaves nothing behind", () => {
  const folder = sandbox().folder("anywhere").asAgent();
  expectTheDemo(folder.tgp("demo"));
  expect([readdirSync(folder.dir), readdirSync(folder.env.TMPDIR)]).toEqual([[], []]);
});

describe.runIf(process.env.TGP_TEST_ALL === "1")("from a fresh clone", () => {
  test("npm run demo works by itself, and so does the packed file installed elsewhere", { timeout: SLOW }, () => {
    const { box, source, npm } = freshClone();
    expectTheDemo(npm(source, "run", "demo"));
    const file = npm(source, "pack", "--silent").stdout.trim();
    expect(npm(source, "install", "--global", "--prefix", join(box.dir, "global"), `./${file}`).code).toBe(0);
    source.write({ dist: null, node_modules: null });
    expectTheDemo(box.folder("elsewhere").exec(join(box.dir, "global/bin/tgp"), ["demo"]));
  });

  test("a project can install it from a git URL", { timeout: SLOW }, () => {
    const { box, npm, url } = freshClone();
    const project = box.folder("project").write({ "package.json": "{}" });
    expect(npm(project, "install", "--save-dev", url).code).toBe(0);
    expectTheDemo(project.exec(project.path("node_modules/.bin/tgp"), ["demo"]));
  });

  test("a global install from a git URL fails loudly, and names the way that works", { timeout: SLOW }, () => {
    const { box, npm, url } = freshClone();
    const { code, stderr } = npm(
      box.folder("elsewhere"),
      "install",
      "--global",
      "--prefix",
      join(box.dir, "global"),
      url,
    );
    expect(code).not.toBe(0);
    expect(stderr).toContain("npm install -g ./tgp-");
  });
});
