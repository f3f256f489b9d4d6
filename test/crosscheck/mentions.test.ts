import fc from "fast-check";
import { expect, test } from "vitest";
import { mentionsOf } from "../../src/crosscheck/change/mentions.ts";
import { discover } from "../../src/git/repository.ts";
import { sandbox } from "../support/sandbox.ts";

const text = (maxLength) => fc.string({ unit: fc.constantFrom(...'ab_./"-( é'), minLength: 1, maxLength });

test("one search finds what git grep finds for each text alone", () => {
  const contents = fc.sample(text(12), { seed: 1, numRuns: 60 });
  const files = Object.fromEntries(contents.map((content, n) => [`f${n}`, `${content}\n`]));
  const folder = sandbox().repo({ ...files, binary: `\0${contents.join("\n")}`, empty: "" });
  const { repo } = discover(folder.dir, folder.env);
  const tree = folder.git("rev-parse", "HEAD^{tree}");
  const texts = fc.sample(text(3), { seed: 2, numRuns: 60 });
  for (const asWords of [false, true]) {
    const found = mentionsOf(repo, tree, texts, { asWords });
    expect(found.size).toBeGreaterThan(10);
    for (const one of texts) {
      const { stdout } = folder.exec("git", ["grep", asWords ? "-lFIw" : "-lFI", "-e", one]);
      expect([...(found.get(one) ?? [])], one).toEqual(stdout.split("\n").filter(Boolean));
    }
  }
});

test("only the files that are asked for are searched", () => {
  const folder = sandbox().repo({ "a.js": "word", "b.md": "word" });
  const { repo } = discover(folder.dir, folder.env);
  const among = (path) => path.endsWith(".js");
  expect(mentionsOf(repo, "HEAD", ["word", "other"], { among })).toEqual(new Map([["word", new Set(["a.js"])]]));
});
