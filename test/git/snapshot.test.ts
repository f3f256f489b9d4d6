import { chmodSync, readdirSync, renameSync, symlinkSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { discover } from "../../src/git/repository.ts";
import { takeSnapshot } from "../../src/worktree/capture.ts";
import { sandbox, WINDOWS } from "../support/sandbox.ts";

const NAMES = [
  "edited",
  "gone",
  "staged",
  "mode",
  "to-folder",
  "to-file/x",
  "to-link",
  "only/child",
  "moved/edited",
  "moved/same",
  "hidden",
  "hidden-gone",
  'é "q\\ \n',
];

describe.skipIf(WINDOWS).each([
  ["a small index", 0],
  ["a large index", 12_000],
])("with %s, a snapshot is the tree that git add would make", (_, absent) => {
  test.each([[[]], [["core.fileMode=false", "core.autocrlf=true"]]])("under the settings %j", (settings) => {
    const box = sandbox();
    const folder = box.repo({ ...Object.fromEntries(NAMES.map((name) => [name, "1\n"])), crlf: "1\r\n" }, "my $repo");
    const blob = folder.git("rev-parse", "HEAD:gone");
    const paths = Array.from({ length: absent }, (_, n) => `sparse/${n % 100}/file-${n}`);
    folder.exec("git", ["update-index", "--index-info"], paths.map((path) => `100644 ${blob}\t${path}\n`).join(""));
    folder.exec("git", ["update-index", "--skip-worktree", "--stdin"], paths.map((path) => `${path}\n`).join(""));
    for (const setting of settings) folder.git("config", ...setting.split("="));

    folder.write({ staged: "2\n", intended: "1\n" }).git("add", "staged");
    folder.git("add", "-N", "intended");
    folder.git("update-index", "--assume-unchanged", "hidden", "hidden-gone");
    folder.write(
      Object.fromEntries(
        ["gone", "to-folder", "to-file", "to-link", "only", "hidden-gone"].map((name) => [name, null]),
      ),
    );
    folder.write({
      edited: "2\r\n",
      crlf: "22\r\n",
      hidden: "22\n",
      "to-folder/y": "1",
      "to-file": "1",
      "new/deep": "1",
      [NAMES.at(-1)]: "22",
    });
    chmodSync(folder.path("mode"), 0o755);
    symlinkSync("mode", folder.path("to-link"));
    renameSync(folder.path("moved"), folder.path("there"));
    symlinkSync("there", folder.path("moved"));
    folder.write({ "there/edited": "22\n" });
    box.repo(undefined, "my $repo/nested");

    const refs = folder.git("for-each-ref");
    const { tree } = takeSnapshot(discover(folder.dir, folder.env).repo, "run", () => true);
    expect(folder.git("for-each-ref")).toBe(refs);
    folder.git("update-index", "--no-assume-unchanged", "hidden", "hidden-gone");
    folder.git("add", "-A");
    expect(tree).toBe(folder.git("write-tree"));
  });
});

test("a large index with a conflict is refused, and leaves no file behind", () => {
  const folder = sandbox().repo();
  const blob = folder.git("rev-parse", "HEAD:README.md");
  const entries = Array.from({ length: 12_000 }, (_, n) => `100644 ${blob} 0\tmany/${n % 100}/file-${n}\n`);
  folder.exec(
    "git",
    ["update-index", "--index-info"],
    `${entries.join("")}100644 ${blob} 2\tboth\n100644 ${blob} 3\tboth\n`,
  );
  const { repo } = discover(folder.dir, folder.env);
  expect(() => takeSnapshot(repo, "run", () => true)).toThrow("Conflicts are unresolved in both.");
  expect(readdirSync(folder.path(".git/tgp/runs/run")).sort()).toEqual(["excludes", "objects"]);
});
