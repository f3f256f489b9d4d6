import { expect, test } from "vitest";
import { gate } from "../support/gates.ts";
import { sandbox } from "../support/sandbox.ts";
import { lacks } from "../support/tools.ts";

const WRITE = "require('fs').writeFileSync('r.xml', '{{xml}}')";
const suite = (...tests) => `<testsuite name="s">${tests.join("")}</testsuite>`;
const PASS = '<testcase name="p"/>';
const SKIP = '<testcase name="k"><skipped/></testcase>';
const folder = () => sandbox().folder("work");

function reported(xml, keys = {}, context = {}, work = folder()) {
  return gate(work, "junit", { shell: "node", run: WRITE, path: "r.xml", ...keys }, { values: { xml }, ...context });
}

test("counts the passing tests of nested suites", async () => {
  const xml = `\ufeff\r\n<?xml version="1.0"?>\r\n<testsuites>${PASS}${suite(PASS, suite(PASS, "<testcase/>", SKIP))}</testsuites>`;
  expect(await reported(xml, { min_tests: 4, max_skipped: 1 }, { earlierCount: 4 })).toMatchObject({
    notes: ["command: exit code 0", "tests: 4 tests passed", "skipped: 1 test"],
    count: 4,
  });
});

test.each([
  [suite(PASS, '<testcase classname="c" name="a &amp; &#233;"><failure/></testcase>'), {}, "c a & é: failed"],
  [suite(PASS, suite('<testcase name="e"><error>x</error></testcase>')), {}, "e: failed"],
  [`<testsuite name="s" errors="1">${PASS}</testsuite>`, {}, "s: failed"],
  [suite(PASS, "<error/>"), {}, "s: failed"],
  [suite(), {}, "tests: 0 tests passed, expected at least 1"],
  [suite(PASS, SKIP), { min_tests: 2 }, "tests: 1 test passed, expected at least 2"],
  [suite(PASS, '<testcase status="notrun"/>'), { max_skipped: 0 }, "skipped: 1 test, at most 0 allowed"],
  [suite(PASS, PASS).slice(0, -12), {}, "r.xml: is not well-formed XML; it may have been cut off"],
  ["", {}, "r.xml: is not well-formed XML; it may have been cut off"],
  ["<html/>", {}, "r.xml: is not a JUnit report: it has no testsuite"],
  [suite(PASS), { run: `${WRITE}; process.exit(1)` }, "command: exit code 1, expected 0"],
  [suite(PASS), { run: "0" }, "report: the command wrote none"],
])("fails on %s %j", async (xml, keys, failure) => {
  const { failures, count } = await reported(xml, keys);
  expect({ failures, count }).toEqual({ failures: [failure], count: undefined });
});

test("fails when fewer tests pass than did before", async () => {
  const { failures } = await reported(suite(PASS, SKIP), {}, { earlierCount: 2 });
  expect(failures).toEqual(["tests: 1 test passed, but 2 did earlier in this run"]);
});

test("an old report is neither believed nor deleted, and one written again is fresh", async () => {
  const work = folder().write({ "r.xml": suite(PASS) });
  const stale = await reported("", { run: "0" }, {}, work);
  expect(stale.failures).toEqual(["report: is left from before: the command did not write it"]);
  expect(work.read("r.xml")).toBe(suite(PASS));
  expect((await reported(suite(PASS), {}, {}, work)).failures).toEqual([]);
});

test.each(["out", "out/", "out/*.xml"])("adds up the fresh reports in %s", async (path) => {
  const work = folder().write({ "out/old.xml": suite(PASS) });
  const run = "for (const name of 'ab') require('fs').writeFileSync('out/' + name + '.xml', '{{xml}}')";
  expect(await reported(suite(PASS), { run, path }, {}, work)).toMatchObject({ passed: true, count: 2 });
});

test("reads node's own report, and keeps the reason for a failure local", async () => {
  const tests = "test('good', () => {}); test('later', { todo: true }); test('bad', () => { throw Error('hush') })";
  const work = folder().write({ "a.test.js": `const { test } = require('node:test'); ${tests}` });
  const run = "node --test --test-reporter=junit --test-reporter-destination=r.xml";
  const { notes, output } = await gate(work, "junit", { run, path: "r.xml" });
  expect(notes).toEqual([
    "command: exit code 1, expected 0",
    "test bad: failed",
    "tests: 1 test passed",
    "skipped: 1 test",
  ]);
  expect(output).toContain("hush");
});

test.skipIf(lacks("python3", "-m", "pytest", "--version"))("reads pytest's report", async () => {
  const work = folder().write({ "test_a.py": "import pytest\ndef test_a(): pass\ndef test_b(): pytest.skip()\n" });
  const { notes } = await gate(work, "junit", { run: "python3 -m pytest -q --junitxml=r.xml", path: "r.xml" });
  expect(notes).toEqual(["command: exit code 0", "tests: 1 test passed", "skipped: 1 test"]);
});
