import fc from "fast-check";
import picomatch from "picomatch";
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

test("a whole folder matches just what the glob parser would have it match", () => {
  const name = fc.constantFrom("a", "ab", ".a", "a-b", "A", "..", "a b", "a\nb", "é");
  const path = fc.array(name, { minLength: 1, maxLength: 4 }).map((names) => names.join("/"));
  const glob = fc.constantFrom("**", "a/**", ".a/**", "a/a-b/**", "a/.a/**");
  const agrees = (one, asked) =>
    matchGlobs([one])(asked) === picomatch.makeRe(one, { dot: true, flags: "s" }).test(asked);
  fc.assert(fc.property(glob, path, agrees), { seed: 20270101, numRuns: 2000 });
});
