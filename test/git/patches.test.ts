import { expect, test } from "vitest";
import { patches } from "../../src/git/diff.ts";
import { changeSince } from "../support/gates.ts";
import { sandbox } from "../support/sandbox.ts";

function patchesOf(before, after, extra = []) {
  const folder = sandbox().repo(before);
  const { repo, own } = changeSince(folder.write(after), "HEAD");
  return patches(repo, [...own, ...extra], { context: 0, maxBytes: 100 });
}

test.each([
  ["only additions", { a: "" }, { b: "1\n" }, ["@@ -0,0 +1 @@\n+1"]],
  ["only deletions", { a: "1\n" }, { a: null }, ["@@ -1 +0,0 @@\n-1"]],
  ["an empty new file", { a: "" }, { b: "" }, [""]],
  ["no change", { a: "" }, {}, []],
  [
    "text like a header",
    { a: "" },
    { a: "diff --git a/1 b/1\n", b: "2\n" },
    ["@@ -0,0 +1 @@\n+diff --git a/1 b/1", "@@ -0,0 +1 @@\n+2"],
  ],
])("%s", (_name, before, after, hunks) => {
  expect(patchesOf(before, after)).toEqual(hunks.map((text) => ({ hunks: text })));
});

test("each of many files gets its own patch", () => {
  const letters = [..."abcdefghijkl"];
  const result = patchesOf({ z: "" }, Object.fromEntries(letters.map((letter) => [letter, `${letter}\n`])));
  expect(result.map(({ hunks }) => hunks.at(-1))).toEqual(letters);
});

test("what is too large or missing is marked, and a submodule has no lines", () => {
  const blob = "1".repeat(40);
  const extra = ["100644", "160000"].map((mode) => ({ from: null, to: { mode, blob } }));
  expect(patchesOf({ a: "" }, { a: "x".repeat(101) }, extra)).toEqual([
    { hunks: "", unread: "large" },
    { hunks: "", unread: "missing" },
    { hunks: "" },
  ]);
});
