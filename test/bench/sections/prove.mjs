import { rmSync } from "node:fs";
import { join } from "node:path";

export const title = "the cross-check of the tests, against one plain run of them";

const ROUNDS = Math.min(5, Number(process.env.TGP_BENCH_ROUNDS ?? 5));
const HEAD =
  'const test = require("node:test");\nconst assert = require("node:assert");\nconst { half } = require("../half.js");\n';
const it = (name, from, to, ms) =>
  `test("${name}", async () => { await new Promise((go) => setTimeout(go, ${ms})); assert.equal(half(${from}), ${to}); });\n`;

export default async function (bench) {
  await oneFileOf(bench, { files: 50, ms: 0, goals: [2.4, 1.3] });
  await oneFileOf(bench, { files: 60, ms: 500, goals: [2.2, 1.2], rounds: 1 });
  await manyResults(bench);
}

/** A bug is fixed, and one of the test files gains the test that proves it. Mutants have a section of their own. */
async function oneFileOf(bench, { files, ms, goals, rounds = ROUNDS }) {
  const tests = Array.from({ length: files }, (_, n) => [
    `test/f${n}.test.js`,
    HEAD + it(`halves ${2 * n}`, 2 * n, n, ms),
  ]);
  const repo = bench.repo(0, {
    "package.json": '{ "scripts": { "test": "node --test" } }',
    "half.js": "exports.half = (n) => Math.floor(n / 2);\n",
    ...Object.fromEntries(tests),
  });
  // Each round has a change of its own, so that nothing but the base can be known.
  let changes = 0;
  const change = () =>
    bench.write(repo, {
      "half.js": `exports.half = (n) => Math.ceil(n / 2) + ${++changes} * 0;\n`,
      [tests[0][0]]: tests[0][1] + it(`rounds up, ${changes}`, 3, 2, 0),
    });
  const options = {
    act: () => bench.tgp(repo, "prove", "--require-proof", "--mutants", "0"),
    against: () => bench.run(repo, "npm", ["test"]),
    unit: "npm test",
    rounds,
    isLong: ms > 0,
  };
  const forget = () => {
    rmSync(join(repo, ".git/tgp"), { recursive: true, force: true });
    change();
  };
  await bench.compare(`${files} files of ${ms} ms, cold`, { ...options, before: forget, goal: goals[0] });
  await bench.compare(`${files} files of ${ms} ms, base known`, { ...options, before: change, goal: goals[1] });
}

/** The command only hands over results that were made before, so the time is tgp's. */
async function manyResults(bench) {
  const repo = bench.repo(0, { ".gitignore": "*.xml\n", "README.md": "" });
  const each = (line) =>
    Array.from({ length: 100_000 }, (_, n) => line(`test/f${n % 1000}.js`, `case ${n} of the table holds`)).join("\n");
  bench.write(bench.dir, {
    "results.jsonl": [
      JSON.stringify({ type: "start", runner: "node-test", cwd: repo, argv: [] }),
      each((file, name) => JSON.stringify({ type: "result", file, titles: ["a suite", name], outcome: "passed" })),
      '{"type":"finished"}\n',
    ].join("\n"),
    "results.xml": `<testsuite>${each((file, name) => `<testcase classname="${file}" name="${name}" time="0.001"/>`)}</testsuite>`,
  });
  const read = (name, command) =>
    bench.command(`100,000 results, ${name}`, repo, ["prove", "--command", command], { rounds: ROUNDS });
  await read("from a runner", `cp ${bench.dir}/results.jsonl "$TGP_TESTS/node-test.1.jsonl"`);
  bench.write(repo, { ".tgp/config.yaml": "junit: [report.xml]\n" });
  bench.git(repo, "add", "-A");
  bench.git(repo, "commit", "-qm", "JUnit");
  bench.git(repo, "branch", "-f", "main");
  await read("from JUnit", `cp ${bench.dir}/results.xml report.xml`);
}
