import fc from "fast-check";
import { expect, test } from "vitest";
import { discover } from "../../../src/git/repository.ts";
import { withTrailers } from "../../../src/hooks/git/prepare-commit-msg.ts";
import { sandbox } from "../../support/sandbox.ts";

const LINES = [
  "",
  "",
  "",
  "fix: a bug",
  "Some words",
  "Co-Authored-By: A <a@example.com>",
  "Signed-off-by: B",
  "Tgp-Run: r",
];
const ODD_LINES = [
  "  indented",
  " ",
  "# 12",
  "---",
  "see http://example.com",
  "Key:",
  "caf\xe9",
  "(cherry picked from commit a)",
];

test("the short cut puts trailers where git does", () => {
  const folder = sandbox().repo(null);
  const { repo } = discover(folder.dir, folder.env);
  const line = fc.oneof(
    { arbitrary: fc.constantFrom(...LINES), weight: 4 },
    { arbitrary: fc.constantFrom(...ODD_LINES), weight: 1 },
  );
  fc.assert(
    fc.property(fc.array(line, { maxLength: 6 }), (lines) => {
      const add = (isFinal: boolean) =>
        withTrailers(repo, ["Subject", ...lines].join("\n"), ["Tgp-Run: r", "Tgp-Task: t"], isFinal);
      expect(add(true)).toBe(add(false));
    }),
    { seed: 4, numRuns: 150 },
  );
});
