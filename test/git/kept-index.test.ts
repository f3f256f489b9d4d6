import {
  chmodSync,
  existsSync,
  mkdirSync,
  rmSync,
  symlinkSync,
  truncateSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { dirname } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { KeptIndex, WORTH_KEEPING } from "../../src/git/kept-index.ts";
import { discover } from "../../src/git/repository.ts";
import { sleep } from "../../src/system/clock.ts";
import { takeSnapshot } from "../../src/worktree/capture.ts";
import { sandbox, WINDOWS } from "../support/sandbox.ts";

const MANY = Array.from({ length: WORTH_KEEPING }, (_, n) => `many/${n}`);
const many = (text) => Object.fromEntries(MANY.map((path) => [path, `${text} ${path}\n`]));

function setUp(files = {}, absent = 0) {
  const folder = sandbox().repo({ ...many("old"), a: "1\n", crlf: "1\r\n", "d/x": "1\n", ...files });
  const blob = folder.git("rev-parse", "HEAD:a");
  const paths = Array.from({ length: absent }, (_, n) => `sparse/${n % 100}/file-${n}`);
  folder.exec("git", ["update-index", "--index-info"], paths.map((path) => `100644 ${blob}\t${path}\n`).join(""));
  folder.exec("git", ["update-index", "--skip-worktree", "--stdin"], paths.map((path) => `${path}\n`).join(""));
  const { repo } = discover(folder.dir, folder.env);
  const shown = ({ tree, untracked, leftOut }) => ({ tree, untracked: untracked.sort(), leftOut: leftOut.sort() });

  /** A snapshot that may use the kept index, held against one that does not. */
  async function snap({ admit = () => true, period = "1" } = {}) {
    // A file has no stamp in its first moments.
    await sleep(25);
    const store = new KeptIndex(repo, folder.path(".git/tgp/runs/run"), period);
    const quick = takeSnapshot(repo, "run", admit, { store, keeps: true });
    expect(shown(quick)).toEqual(shown(takeSnapshot(repo, "plain", admit)));
    return quick;
  }
  return { folder, snap };
}

describe.skipIf(WINDOWS)("a kept index", () => {
  test.each([
    ["small", 0],
    ["large", 12_000],
  ])("spares a %s index the reading of earlier edits", async (_, absent) => {
    const { folder, snap } = setUp({}, absent);
    folder.write({ ...many("new"), added: "1", "d/x": null });
    expect((await snap()).kept).toHaveLength(WORTH_KEEPING + 1);
    folder.write({ a: "2\n", "many/0": "again", added: "22", later: "1" });
    const { kept, untracked } = await snap();
    expect(kept).toBeUndefined();
    expect(untracked).toEqual(["added", "later"]);
  });

  test("sees an edit that keeps the size of a file, made in the second in which it was kept", async () => {
    const { folder, snap } = setUp();
    folder.write(many("new"));
    const before = await snap();
    folder.write({ "many/0": "NEW many/0\n" });
    expect((await snap()).tree).not.toBe(before.tree);
  });

  test("leaves CRLF in a file that was committed with it, though it has read the file without", async () => {
    const { folder, snap } = setUp();
    folder.git("config", "core.autocrlf", "true");
    folder.write({ ...many("new"), crlf: "22\n" });
    await snap();
    folder.write({ crlf: "333\r\n" });
    expect((await snap()).kept).toBeUndefined();
  });

  test.each([
    ["git add", (folder) => folder.git("add", "a")],
    ["a setting", (folder) => folder.git("config", "core.autocrlf", "input")],
    ["an attribute", (folder) => folder.write({ ".gitattributes": "* text\n" })],
    ["an attribute outside the tree", (folder) => folder.write({ ".git/info/attributes": "* text\n" })],
    ["an ignore rule", (folder) => folder.write({ ".gitignore": "added\n" })],
    ["a new file that is deleted", (folder) => folder.write({ added: null })],
    ["an ignored file that is back", (folder) => folder.write({ "forced.log": "2" })],
    ["a damaged file", (folder) => truncateSync(folder.path(".git/tgp/runs/run/kept-index"), 5000)],
    ["a new file that is set aside", () => {}, { admit: () => false }],
    ["the next stage", () => {}, { period: "2" }],
  ])("is made anew after %s", async (_, change, options) => {
    const { folder, snap } = setUp({ "forced.log": "1" });
    folder.write({ ".git/info/exclude": "*.log\n", ...many("new\r\n"), a: "2\n", added: "1", "forced.log": null });
    // Git rereads whatever is as new as its index, which would hide a rule that was not heeded.
    for (const path of [...MANY, "added"]) utimesSync(folder.path(path), 1e9, 1e9);
    await snap();
    change(folder);
    expect((await snap(options)).kept?.length).toBeGreaterThanOrEqual(WORTH_KEEPING);
  });

  test("outlasts a rule file that a tool writes elsewhere", async () => {
    const { folder, snap } = setUp();
    folder.write(many("new"));
    await snap();
    folder.write({ ".pytest_cache/.gitignore": "*\n" });
    expect((await snap()).kept).toBeUndefined();
  });

  const path = fc.constantFrom("a", "a/y", "crlf", "d", "d/x", "d/new", "new", "new/z", "many/1", "é \n");
  const step = fc.oneof(
    { weight: 4, arbitrary: fc.tuple(fc.constant("write"), path, fc.constantFrom("1\n", "1\r\n", "2\n", "33\r\n")) },
    { weight: 3, arbitrary: fc.tuple(fc.constantFrom("remove", "remove", "link", "chmod", "refuse"), path) },
    { weight: 2, arbitrary: fc.constant(["many"]) },
    fc.tuple(
      fc.constant("write"),
      fc.constantFrom(".gitignore", "d/.gitignore", ".gitattributes"),
      fc.constantFrom("", "new\n", "*\n", "* text=auto\n", "* -text\n"),
    ),
  );

  test("gives the same snapshots as none, whatever is done to the files", async () => {
    const histories = fc.array(fc.array(step, { minLength: 1, maxLength: 3 }), { minLength: 6, maxLength: 6 });
    const property = fc.asyncProperty(fc.boolean(), histories, async (converts, rounds) => {
      const { folder, snap } = setUp();
      if (converts) folder.git("config", "core.autocrlf", "true");
      const refused = new Set();
      let count = 0;
      for (const [index, steps] of rounds.entries()) {
        for (const [kind, name, text] of index === 0 ? [...steps, ["many"]] : steps) {
          if (kind === "many") folder.write(many("new".repeat(++count)));
          else if (kind === "refuse") refused.delete(name) || refused.add(name);
          else edit(kind, folder.path(name), text);
        }
        await snap({ admit: (name) => !refused.has(name) });
      }
    });
    await fc.assert(property, { seed: 14, numRuns: 8 });
  });
});

function edit(kind, file, text) {
  if (kind === "chmod") return existsSync(file) && chmodSync(file, 0o755);
  try {
    mkdirSync(dirname(file), { recursive: true });
  } catch {
    rmSync(dirname(file));
    mkdirSync(dirname(file));
  }
  rmSync(file, { recursive: true, force: true });
  if (kind === "link") symlinkSync("nowhere", file);
  if (kind === "write") writeFileSync(file, text);
}
