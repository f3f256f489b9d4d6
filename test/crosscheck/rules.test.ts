// The rules of docs/tests.md, each as what was seen and what follows from it. No test runs here.
import { expect, test } from "vitest";
import { broken } from "../../src/crosscheck/checks/broken.ts";
import { changed } from "../../src/crosscheck/checks/changed.ts";
import { command } from "../../src/crosscheck/checks/command.ts";
import { flaky } from "../../src/crosscheck/checks/flaky.ts";
import { proof } from "../../src/crosscheck/checks/proof.ts";
import { removed } from "../../src/crosscheck/checks/removed.ts";
import { unseen } from "../../src/crosscheck/checks/unseen.ts";
import { settled } from "../../src/crosscheck/report.ts";
import { within } from "../../src/crosscheck/results.ts";

const FILE = "a.test.js";
const failure = (how, more = {}) => ({ outcome: "failed", how, message: how, ...more });
const SEEN = {
  passed: { outcome: "passed" },
  skipped: { outcome: "skipped" },
  absent: { outcome: "absent" },
  flaky: { outcome: "flaky", message: "" },
  unknown: { outcome: "unknown", why: "was not reached" },
  failed: failure("assertion"),
  crashed: failure("error"),
  hangs: failure("timed_out"),
  "no set-up": failure("did_not_load"),
};
/** These hold for the whole file, which then names no test. */
const OF_FILE = {
  unloaded: failure("did_not_load", { cause: { file: FILE } }),
  "bad code": failure("did_not_load", { cause: { file: "a.js" } }),
  unreached: SEEN.unknown,
};

/** One test, `t`, beside one in another file that always passes. */
function results(word, command = SEEN.passed) {
  const named = (file, title, seen) => [`${file} ${title}`, { key: `${file} ${title}`, file, titles: [title], seen }];
  const own = word in OF_FILE || word === "absent" ? [] : [named(FILE, "t", SEEN[word])];
  return {
    tests: new Map([...own, named("b.test.js", "other", SEEN.passed)]),
    files: new Map([
      [FILE, OF_FILE[word] ?? SEEN.absent],
      ["b.test.js", SEEN.absent],
    ]),
    ...{ rest: SEEN.absent, command, runner: "runner", ms: 0 },
  };
}

async function judged(
  [base, oldTests, oldCode, now],
  { commands = [], runsOwnCode = true, repeats = {}, ...more } = {},
) {
  const entry = { mode: "100644", blob: "" };
  const [code, tests] = [
    { path: "a.js", side: "code", from: entry, to: entry },
    { path: FILE, side: "tests", from: entry, to: entry },
  ];
  const change = {
    ...{ proof: "feature", files: [code, tests], code: [code], tests: [tests], lacksOldPackages: false },
    ...{ old: { tree: "old" }, new: { tree: "new" } },
    ...{ newTestsOnOldCode: { tree: "oldCode" }, oldTestsOnNewCode: { tree: "oldTests" } },
    isTests: (path) => path.includes(".test."),
    textsIn: (_, paths) => paths.map(() => ""),
    affected: () => new Set([FILE]),
    isImportedBy: () => false,
    ...more,
  };
  const words = { old: base, oldTests, oldCode, new: now };
  const observe = {
    base: results(base, commands[0]),
    now: results(now, commands[1]),
    on: async ({ tree }, files) => within(results(words[tree]), files),
    again: async () => commands[1],
    runsOwnCode: async () => runsOwnCode,
    repeat: async ({ tree }) => [results(repeats[tree] ?? "passed")],
  };
  const findings = [];
  for (const check of [broken, changed, proof, removed, command, unseen, flaky])
    findings.push(...(await check(change, observe, findings)));
  return [...new Set(settled(findings).map(({ kind }) => kind))].filter((kind) => kind !== "no_proof").join(" ");
}

test.each([
  // The old tests on the old code and on the new; the new tests on the old code and on the new; the findings.
  ["passed", "passed", "passed", "passed", ""],
  ["absent", "absent", "passed", "passed", ""],
  ["absent", "absent", "failed", "passed", "proof"],
  ["absent", "absent", "crashed", "passed", "proof"],
  ["absent", "absent", "hangs", "passed", "proof"],
  ["absent", "absent", "unloaded", "passed", "proof"],
  ["passed", "passed", "failed", "passed", "proof"],
  ["failed", "passed", "failed", "passed", "proof"],
  ["absent", "absent", "failed", "skipped", ""],
  ["absent", "absent", "skipped", "passed", ""],
  ["absent", "absent", "absent", "passed", ""],
  ["absent", "absent", "flaky", "passed", "flaky"],
  ["absent", "absent", "unknown", "passed", "unverified"],
  ["absent", "absent", "unreached", "passed", "unverified"],
  ["absent", "absent", "bad code", "passed", ""],
  ["passed", "passed", "unloaded", "passed", ""],
  ["passed", "passed", "no set-up", "passed", ""],

  ["passed", "failed", "passed", "failed", "broken"],
  ["absent", "absent", "failed", "failed", "broken"],
  ["skipped", "skipped", "failed", "failed", "broken"],
  ["flaky", "failed", "failed", "failed", "broken"],
  ["passed", "unloaded", "passed", "unloaded", "broken"],
  ["passed", "bad code", "passed", "bad code", "broken"],
  ["failed", "failed", "failed", "failed", "already_failing"],
  ["passed", "passed", "passed", "flaky", "flaky"],
  ["unknown", "failed", "failed", "failed", "unverified"],
  ["unreached", "failed", "failed", "failed", "unverified"],
  ["unloaded", "failed", "unloaded", "failed", "unverified"],
  ["unloaded", "unloaded", "unloaded", "unloaded", "unverified"],
  ["no set-up", "no set-up", "no set-up", "no set-up", "unverified"],
  ["passed", "passed", "passed", "unknown", "unverified"],
  ["passed", "passed", "passed", "unreached", "unverified"],
  ["unreached", "passed", "passed", "passed", "unverified"],
  ["unknown", "passed", "passed", "passed", ""],
  ["bad code", "passed", "bad code", "passed", ""],

  ["passed", "failed", "passed", "passed", "test_changed"],
  ["passed", "failed", "failed", "passed", "test_changed"],
  ["passed", "unloaded", "unloaded", "passed", "test_changed"],
  ["passed", "skipped", "passed", "passed", "test_changed"],
  ["failed", "failed", "passed", "passed", "test_changed"],
  ["passed", "unknown", "passed", "passed", "unverified"],
  ["passed", "unreached", "passed", "passed", "unverified"],
  ["passed", "flaky", "passed", "passed", "flaky"],
  ["passed", "passed", "absent", "absent", "test_removed"],
  ["failed", "failed", "absent", "absent", "test_removed"],
  ["bad code", "passed", "bad code", "absent", "test_removed"],
  ["unknown", "passed", "absent", "absent", "unverified"],
  ["skipped", "skipped", "absent", "absent", ""],
  ["passed", "passed", "skipped", "skipped", "test_skipped"],
  ["failed", "failed", "skipped", "skipped", "test_skipped"],
])("%s, %s, %s, %s: %j", async (...row) => {
  expect(await judged(row)).toBe(row[4]);
});

const [GREEN, RED] = [Array(4).fill("passed"), Array(4).fill("failed")];

test.each([
  ["a bug's test must load", ["absent", "absent", "unloaded", "passed"], { proof: "bug" }, ""],
  ["a doubt about a proof that nobody asked for", ["absent", "absent", "unknown", "passed"], { proof: "none" }, ""],
  ["an old failure where the copy may run other code", RED, { runsOwnCode: false }, "unverified"],
  ["an old failure under other packages", RED, { lacksOldPackages: true }, "unverified"],
  ["a step that newly fails", GREEN, { commands: [SEEN.passed, SEEN.crashed] }, "broken"],
  [
    "a step that newly fails behind an old failure",
    RED,
    { commands: [SEEN.passed, SEEN.crashed] },
    "already_failing broken",
  ],
  ["a step that failed before too", GREEN, { commands: [SEEN.crashed, SEEN.crashed] }, "unverified"],
  ["a step that was not reached", RED, { commands: [SEEN.unknown, SEEN.unknown] }, "already_failing unverified"],
  ["a step that was mended", GREEN, { commands: [SEEN.crashed, SEEN.passed] }, ""],
  ["a test that has become flaky", [...GREEN.slice(1), "flaky"], { repeats: { new: "failed" } }, "flaky test_flaky"],
  [
    "a test that was flaky before",
    [...GREEN.slice(1), "flaky"],
    { repeats: { new: "failed", old: "failed" } },
    "flaky",
  ],
])("%s", async (_, seen, circumstances, findings) => {
  expect(await judged(seen, circumstances)).toBe(findings);
});
