import { expect, test } from "vitest";
import { CLEAN, project } from "../support/crossed.ts";
import { DIGITS, FIX, FIXED, HARMFUL, HEAD, it, JOINS, SLUGS } from "../support/slug-project.ts";

test("a fix is proved by its test, whether or not the fix came first", async () => {
  const { check } = project(SLUGS, "node --test");
  const reproduced = { ...CLEAN, notes: ["test/digits.test.js > keeps digits: loads, and fails on the old code"] };
  expect(await check({ "test/digits.test.js": HEAD + DIGITS }, { expect: "fail" })).toMatchObject(reproduced);
  expect(await check(FIX, { expect: "fail" })).toMatchObject(reproduced);
  expect(await check(FIX, { proof: "bug" })).toMatchObject({ ...CLEAN, runner: "node-test", proved: ["keeps digits"] });
  expect((await check({ "src/slug.js": FIXED }, { proof: "bug" })).failures).toEqual([
    "proof: no test that the command runs is new or changed, and none that failed passes now",
  ]);
});

test("a broken test is named with its message, and a weakened one is a concern with the old failure", async () => {
  const { check } = project(SLUGS, "node --test");
  const broken = await check({ "src/slug.js": HARMFUL });
  expect(broken).toMatchObject({ failures: ["test/slug.test.js > lowers the case: fails"], concerns: [] });
  expect(broken.output).toMatch(/^test\/slug.test.js > lowers the case\n.*'AB' == 'ab'/);

  const weakened = await check({
    "src/slug.js": HARMFUL,
    "test/slug.test.js": HEAD + it("lowers the case", "ab", "ab") + JOINS,
  });
  expect(weakened).toMatchObject({ failures: [], concerns: ["test_changed test/slug.test.js > lowers the case"] });
  expect(weakened.output).toContain("'AB' == 'ab'");
  expect(JSON.stringify([weakened.checks, weakened.tests, weakened.said])).not.toContain("'AB'");
});

test("a new test file that the command names is no change to how the tests run", async () => {
  const { check } = project(SLUGS, "node --test test/digits.test.js");
  expect(await check(FIX, { proof: "bug" })).toMatchObject({ ...CLEAN, proved: ["keeps digits"] });
});
