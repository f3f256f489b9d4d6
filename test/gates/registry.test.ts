import { expect, test, vi } from "vitest";
import { GATES } from "../../src/gates/registry.ts";
import { ARTIFACT_GATES } from "../../src/run/rules/task-gates.ts";
import { gate } from "../support/gates.ts";
import { sandbox } from "../support/sandbox.ts";

const faults = (type, keys) =>
  GATES.get(type)
    .config.safeParse(keys)
    .error?.issues.map(({ path }) => path.join("."));

test.each([
  ["glob_count", { pattern: "*", min: "{{n}}", max: "3" }],
  ["regex_in_file", { path: "a", pattern: "^{{name}}x{{{n}}}$", flags: "u" }],
  ["command", { run: "x", expect_exit: "nonzero", timeout_s: 0.5, shell: "default" }],
  ["diff_within", { allow: [] }],
  ["diff_size", { max_lines: 0 }],
])("%s accepts %j", (type, keys) => {
  expect(faults(type, keys)).toBeUndefined();
});

test.each([
  ["glob_count", { pattern: "*", min: 3, max: "2" }, "min"],
  ["glob_count", { pattern: [] }, "pattern"],
  ["file_exists", { path: "a", min_bytes: "lots" }, "min_bytes"],
  ["file_exists", { path: "a", min_bytes: -1 }, "min_bytes"],
  ["media_duration", { path: "a", min_s: 2, max_s: 1 }, "min_s"],
  ["result_matches", { pattern: "(" }, "pattern"],
  ["result_matches", { pattern: "a", flags: "x" }, "flags"],
  ["command", { run: " \n" }, "run"],
  ["command", { run: "x", timeout_s: 0 }, "timeout_s"],
  ["command_passes", { argv: [] }, "argv"],
  ["command_passes", {}, "argv"],
  ["diff_within", {}, ""],
  ["diff_size", {}, ""],
  ["git_clean", { extra: 1 }, ""],
])("%s refuses %j", (type, keys, key) => {
  expect(faults(type, keys)).toEqual([key]);
});

test("commands that expect success, and the last stage's approval and verdict, hold by default", () => {
  const holding = (keys, last) =>
    [...GATES.values()].filter((kind) => kind.holds?.(keys, last)).map(({ name }) => name);
  expect(holding({}, false)).toEqual([
    "command",
    "command_passes",
    "tests",
    "junit",
    "diff_forbids",
    "unchanged_since",
  ]);
  const others = ["verdict_consistent", "manual", "tests", "junit", "diff_forbids", "unchanged_since"];
  expect(holding({ expect_exit: "nonzero" }, true)).toEqual(others);
  expect(holding({ expect_exit: 2 }, true)).toEqual(others);
});

test("a long label is never cut inside a placeholder", () => {
  const label = GATES.get("command").label({ run: `${"x".repeat(70)} {{tasks.first.outputs.name}}` });
  expect(label).toBe(`\`${"x".repeat(70)} …\` passes`);
});

test("what cannot be verified fails", async () => {
  const work = sandbox().folder("work").write({ a: "" });
  const failures = async (...args) => (await gate(work, ...args)).failures;
  expect(await failures("telepathy")).toEqual(["telepathy: unknown gate: nothing verified it"]);
  expect(await failures("manual")).toEqual(["approval: only a person can give it"]);
  expect(await failures("git_clean")).toEqual(["workdir: lies outside the git worktree, so there is no diff to judge"]);
  const sized = { path: "a", min_bytes: "{{n}}" };
  expect(await failures("file_exists", sized, { values: { n: "" } })).toEqual([
    "file_exists: its keys are not valid: min_bytes must be a whole number, 0 or more",
  ]);
  expect(await failures("file_exists", sized, { values: { n: "{{m}}" } })).toEqual(["{{m}}: is not a number"]);

  const check = vi.spyOn(GATES.get("manual"), "check");
  check.mockReturnValueOnce({ checks: [] }).mockRejectedValueOnce(new RangeError("hush"));
  expect(await failures("manual")).toEqual(["manual: it verified nothing"]);
  expect(await gate(work, "manual")).toMatchObject({
    failures: ["manual: it could not be evaluated (RangeError)"],
    output: "RangeError: hush",
  });
});

test("the engine's list of the gates that read artifacts agrees with the registry", async () => {
  const folder = sandbox().repo().write({ "a.json": "1" });
  const reading: string[] = [];
  for (const [type, kind] of GATES) {
    // The claims gate takes an artifact for a claim, and asks for none.
    if (!kind.readsReport || kind.readsDiff) continue;
    const { notes } = await gate(folder, type, {}, { report: { artifacts: ["a.json"] } });
    if (notes.some((note) => note.startsWith("a.json"))) reading.push(type);
  }
  expect(reading).toEqual(ARTIFACT_GATES);
  // One that needs keys, or forgot to say that it reads the report, still shows in its summary.
  const named = [...GATES.values()].filter(({ summary, readsDiff }) => /artifact/.test(summary) && !readsDiff);
  expect(named.map(({ name }) => name)).toEqual(ARTIFACT_GATES);
});
