import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { driven } from "./support/driven.ts";
import { PACKAGE, sandbox, WINDOWS } from "./support/sandbox.ts";
import { NODE_PROJECT } from "./support/small-projects.ts";

const read = (file) => readFileSync(join(PACKAGE, file), "utf8");

const edits = { [NODE_PROJECT.newTest]: NODE_PROJECT.failingTest, [NODE_PROJECT.source]: NODE_PROJECT.fixed };
const edit = (path) => ({ [path]: edits[path] });

// Their npm commands are run by scenarios/install.slow.test.ts.
test.skipIf(WINDOWS).each(["README.md", "docs/guide.md"])(
  "%s works as written, to a verified change in a second clone",
  (page) => {
    const { ".tgp/config.yaml": _, ...files } = NODE_PROJECT.files;
    const script = {
      reproduce: [{ writes: edit(NODE_PROJECT.newTest) }],
      fix: [{ writes: edit(NODE_PROJECT.source) }],
    };
    const { box } = driven({}, script);
    const repo = box.repo({ ...files, "package.json": '{ "scripts": { "test": "node --test" } }\n' }, "project");
    const remote = box.remoteFor(repo);
    const blocks = [...read(page).matchAll(/```sh\n([^`]*)```/g)];
    const lines = blocks.flatMap(([, block]) => block.split("\n")).filter((line) => /^(tgp|git) /.test(line));
    expect(lines.at(-1)).toMatch(/^tgp verify/);

    for (const line of lines) {
      const changed = /--changed (\S+)/.exec(line)?.[1];
      if (changed) repo.write(edit(changed));
      const { code, stdout, stderr } = (/^tgp (start|done)/.test(line) ? repo.asAgent() : repo).exec("sh", [
        "-c",
        line,
      ]);
      expect(code, `${line}\n${stdout}${stderr}`).toBe(0);
    }
    const { ok, paths } = box.clone(remote, "second", "--branch", "keep-digits").tgp("verify", "--fetch").json;
    expect([ok, paths.map(({ path }) => path)]).toEqual([true, Object.keys(edits).sort()]);
  },
);

test("the README's report is what prove says of such a change", () => {
  const code = (guard, kept) =>
    `exports.slug = (text) => {\n${guard}  return text.toLowerCase().replace(/[^a-z${kept}]+/g, "-");\n};\n`;
  const tests = (name, check) =>
    `const test = require("node:test");\nconst assert = require("node:assert");\nconst { slug } = require("../src/slug.js");\ntest("${name}", () => assert.${check});\n`;
  const repo = sandbox().repo({
    "package.json": '{ "scripts": { "test": "node --test" } }',
    "src/slug.js": code("", ""),
    "test/slug.test.js": tests("drops marks", 'equal(slug("a!b"), "a-b")'),
  });
  repo.write({
    "src/slug.js": code('  if (!text) {\n    return "untitled";\n  }\n', "0-9!"),
    "test/slug.test.js": tests("drops marks", 'ok(slug("a!b"))'),
    "test/digits.test.js": tests("keeps digits", 'equal(slug("Top 10"), "top-10")'),
  });
  const shown = repo.tgp("prove", "--pretty").stdout.replace(/^ {2}│ +at .*\n/gm, "");
  expect(shown).toContain(/```text\n([^`]*)```/.exec(read("README.md"))[1]);
});

test("every link between the pages leads to a file and a heading", () => {
  const pages = [
    "README.md",
    "CHANGELOG.md",
    ...readdirSync(join(PACKAGE, "docs"))
      .filter((name) => name.endsWith(".md"))
      .map((name) => `docs/${name}`),
  ];
  const anchors = (file) =>
    [...read(file).matchAll(/^#+ (.*)/gm)].map(([, heading]) =>
      heading
        .toLowerCase()
        .replace(/[^\w -]/g, "")
        .replaceAll(" ", "-"),
    );
  const broken = pages.flatMap((page) =>
    [
      ...read(page)
        .replace(/```[\s\S]*?```|`[^`\n]*`/g, "")
        .matchAll(/\]\(([^):#]*)(?:#([^)]*))?\)/g),
    ].flatMap(([link, path, anchor]) => {
      const target = path ? join(dirname(page), path) : page;
      return existsSync(join(PACKAGE, target)) && (!anchor || anchors(target).includes(anchor))
        ? []
        : `${page}: ${link}`;
    }),
  );
  expect(broken).toEqual([]);
  expect(pages.slice(2).filter((page) => !read("README.md").includes(`(${page})`))).toEqual([]);
});
