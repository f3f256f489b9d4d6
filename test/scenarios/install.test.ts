// The demo, as a new user first sees it.
import { readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { freshClone } from "../support/fresh-clone.ts";
import { sandbox } from "../support/sandbox.ts";

function expectTheDemo({ code, stdout, stderr }) {
  expect([code, code === 0 ? "" : stdout + stderr]).toEqual([0, ""]);
  expect(stdout).toMatch(
    /fix: failed 1 of \d gates, attempt 1\/3[\s\S]*approval: approved by Demo reviewer; run complete[\s\S]*UNCOVERED/,
  );
  expect(stdout).toMatch(/takes a tenth off .* still passes when[\s\S]*untested src\/discount.js:3: no test runs this/);
}

test("tgp demo plays a run and both verdicts of verify, even in an agent's shell, and leaves nothing behind", () => {
  const folder = sandbox().folder("anywhere").asAgent();
  expectTheDemo(folder.tgp("demo"));
  expect([readdirSync(folder.dir), readdirSync(folder.env.TMPDIR)]).toEqual([[], []]);
});

// It installs from the npm registry.
test.runIf(process.env.TGP_TEST_ALL === "1")(
  "npm run demo works by itself in a fresh clone",
  { timeout: 600_000 },
  () => {
    const { source, env } = freshClone();
    expectTheDemo(source.with(env).exec("npm", ["run", "demo"]));
  },
);
