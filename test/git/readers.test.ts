// Our readers of git's output and of stored events, on arbitrary input.
import fc from "fast-check";
import { expect, test, vi } from "vitest";
import { diffTrees } from "../../src/git/diff.ts";
import { decodePath, emptyTree, entriesAt, readObjects, writeBlob } from "../../src/git/objects.ts";
import { discover, REPOSITORY_VARIABLES } from "../../src/git/repository.ts";
import { orError } from "../../src/run/errors.ts";
import { replay } from "../../src/run/steps/replay.ts";
import { parseEvent } from "../../src/store/history.ts";
import { eventPath } from "../../src/store/refs.ts";
import { discoverPlain } from "../../src/store/shortcuts.ts";
import { matchGlobs } from "../../src/system/globs.ts";
import { flow, SAID } from "../support/flows.ts";
import { started } from "../support/history.ts";
import { sandbox } from "../support/sandbox.ts";

const seeded = (numRuns) => ({ seed: 20270101, numRuns });

test("any file names and contents come back from git as they went in", () => {
  const folder = sandbox().repo(null);
  const { repo } = discover(folder.dir, folder.env);
  const name = fc.string({ unit: fc.constantFrom(..."ab \t\n\"'\\:é日💡*"), minLength: 1 });
  const content = fc.oneof(fc.uint8Array(), fc.constant(Buffer.from("abc blob 3\nx missing\n")));
  const readsBack = (names, bytes) => {
    const blob = writeBlob(repo, bytes);
    const tree = repo.text(["mktree", "-z"], { input: names.map((path) => `100644 blob ${blob}\t${path}\0`).join("") });
    const entry = { mode: "100644", blob };
    expect(new Map(diffTrees(repo, emptyTree(tree), tree).map(({ path, to }) => [path, to]))).toEqual(
      new Map(names.map((path) => [path, entry])),
    );
    expect([...entriesAt(repo, tree, [...names, "absent"]).values()]).toEqual([...names.map(() => entry), null]);
    expect(readObjects(repo, [blob, "0".repeat(40), blob])).toEqual([
      Buffer.from(bytes),
      undefined,
      Buffer.from(bytes),
    ]);
  };
  fc.assert(fc.property(fc.uniqueArray(name, { maxLength: 5 }), content, readsBack), seeded(25));
});

test("names with different bytes stay different", () => {
  const raw = fc.uint8Array({ min: 0x7e, maxLength: 3 }).map((bytes) => Buffer.from(bytes).toString("latin1"));
  fc.assert(
    fc.property(raw, raw, (a, b) => (decodePath(a) === decodePath(b)) === (a === b)),
    seeded(2000),
  );
});

test("gates are rid of every variable that git calls local", () => {
  expect(REPOSITORY_VARIABLES).toEqual(
    expect.arrayContaining(sandbox().repo(null).git("rev-parse", "--local-env-vars").split("\n")),
  );
});

test("a stored run with any one value replaced gives a typed error or a state, never a crash", () => {
  const { events } = started(flow({ a: [SAID], b: [SAID, "manual"] }, { c: { gates: ["manual"], rework: "a" } }))
    .report("a", { ok: false })
    .report("a")
    .report("b")
    .person("approve", { task: "b" })
    .agent("next")
    .report("c")
    .person("approve", { task: "c" });
  const places = (value, path = []) => [
    path,
    ...Object.entries(value instanceof Object ? value : {}).flatMap(([key, inner]) => places(inner, [...path, key])),
  ];
  const value = fc.oneof(
    fc.jsonValue({ maxDepth: 1 }),
    fc.constantFrom("recheck", "a", "c", "constructor", -1, 0, 2, 99, [], {}, undefined),
  );
  const survives = (path, replacement) => {
    const copy = JSON.parse(JSON.stringify(events));
    path.slice(0, -1).reduce((parent, key) => parent[key], copy)[path.at(-1)] = replacement;
    const read = () =>
      copy.map((event, index) => parseEvent(Buffer.from(JSON.stringify(event) ?? ""), eventPath(events[index])));
    const outcome = orError(() => replay(undefined, read(), matchGlobs));
    expect(["RUN_CORRUPT", "FORMAT_TOO_NEW", "done"]).toContain(outcome.code ?? outcome.status);
  };
  fc.assert(fc.property(fc.constantFrom(...places(events).slice(1)), value, survives), seeded(3000));
});

test("the shortcut to a plain repository answers as git does, or not at all", () => {
  const folder = sandbox().repo();
  const ref = "refs/tgp/runs/a";
  folder.git("update-ref", ref, "HEAD");
  const plain = (env = {}, cwd = folder.dir) => discoverPlain(cwd, { ...folder.env, ...env }, ref);
  if (process.platform !== "win32") expect(plain()).toEqual(discover(folder.dir, folder.env, ref));

  expect(plain({ GIT_DIR: "elsewhere" })).toBeUndefined();
  expect(plain({}, folder.path(".git"))).toBeUndefined();
  for (const [key, value] of [
    ["core.worktree", folder.path("..")],
    ["core.bare", "true"],
  ]) {
    const config = folder.read(".git/config");
    folder.git("config", key, value);
    expect(plain(), key).toBeUndefined();
    folder.write({ ".git/config": config });
  }
  const owner = process.geteuid && vi.spyOn(process, "geteuid").mockReturnValue(process.geteuid() + 1);
  expect(plain()).toBeUndefined();
  owner?.mockRestore();
  folder.git("pack-refs", "--all");
  expect(plain()).toBeUndefined();
});
