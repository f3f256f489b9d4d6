import { expect, test } from "vitest";
import { matchGlobs } from "../../src/system/globs.ts";

const PATHS = [".ci/run", "ci/a/b", "circle", "docs/a.md", "src/a.md", "src/a.ts", "src/line\nbreak.ts"];

test.each([
  [["**"], PATHS],
  [[], []],
  [["ci"], ["ci/a/b"]],
  [["/ci/"], ["ci/a/b"]],
  [["./src/*.ts"], ["src/a.ts", "src/line\nbreak.ts"]],
  [["!**/*.md", "src/a*", "docs"], ["src/a.ts"]],
  [
    ["!src", "!docs/"],
    [".ci/run", "ci/a/b", "circle"],
  ],
])("%j", (globs, expected) => {
  expect(PATHS.filter(matchGlobs(globs))).toEqual(expected);
});
