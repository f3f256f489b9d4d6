// `npm run pictures` plays real runs and makes docs/images/canvas.png.
// `npm run pictures -- FOLDER` also puts a picture of every state in that folder, to look at after a change of design.
import { join } from "node:path";
import { launchBrowser, startCanvas } from "../support/canvas.ts";
import { PACKAGE, Sandbox } from "../support/sandbox.ts";

const folder = process.argv[2];
const BEFORE = `export function slug(title, { most = 60 } = {}) {
  const words = title.toLowerCase().match(/[a-z]+/g) ?? [];
  return words.join("-").slice(0, most);
}
`;
const AFTER = BEFORE.replace("[a-z]+", "[a-z0-9]+").replace(
  "  return",
  '  if (words.length === 0) {\n    return "untitled";\n  }\n  return',
);
const tests = (...cases) => `import assert from "node:assert/strict";
import test from "node:test";
import { slug } from "../src/slug.js";
${cases.map(([name, title, slug]) => `\ntest("${name}", () => {\n  assert.equal(slug("${title}"), "${slug}");\n});\n`).join("")}`;
const WORDS = ["joins words with hyphens", "Hello World", "hello-world"];
const PUNCTUATION = ["drops punctuation", "Hello, Web 2!"];
const DIGITS = ["keeps digits", "Top 10 tips", "top-10-tips"];
const reported = { type: "result_matches", label: "the result names the table", pattern: "." };
const MIGRATION = {
  id: "migration",
  stages: Array.from({ length: 50 }, (_, batch) => ({
    title: `Batch ${batch + 1}`,
    tasks: [1, 2, 3, 4].map((lane) => ({
      id: `table_${4 * batch + lane}`,
      title: `Migrate table ${4 * batch + lane}`,
      gates: [reported],
    })),
  })),
};

const box = new Sandbox();
const repo = box.repo(
  {
    ".tgp/config.yaml": "commands: { test: node --test, lint: null }\n",
    "package.json": '{"type":"module"}\n',
    "src/slug.js": BEFORE,
    "test/slug.test.js": tests(WORDS, [...PUNCTUATION, "hello-web"]),
  },
  "blog",
);
repo.git("switch", "-qc", "keep-digits");
const canvas = await startCanvas(repo);
const browser = await launchBrowser();
const DESKTOP = { width: 1440, height: 900 };
const PHONE = { width: 390, height: 844 };

async function picture(
  file,
  path,
  { viewport = DESKTOP, colorScheme = "light", deviceScaleFactor = 1, click = "", coloured = false } = {},
) {
  const page = await browser.newPage({ viewport, colorScheme, deviceScaleFactor, reducedMotion: "reduce" });
  await page.goto(canvas.link(path));
  await page.locator("main").waitFor();
  if (click) await page.getByRole("button", { name: click }).first().click();
  if (coloured) await page.locator(".hljs-keyword").first().waitFor();
  await page.waitForTimeout(800);
  await page.screenshot({ path: file });
  await page.close();
}

async function state(name, path, click = "") {
  if (!folder) return;
  await picture(join(folder, `${name}-light.png`), path);
  await picture(join(folder, `${name}-dark.png`), path, { colorScheme: "dark" });
  await picture(join(folder, `${name}-phone.png`), path, { viewport: PHONE, click });
}

try {
  const run = repo.start("bugfix", "--title", "Slugs lose their digits");
  const page = `/r/${run}`;
  const changed = ["--changed", "src/slug.js,test/slug.test.js"];
  const done = (task, result, ...flags) =>
    repo.tgp("done", run, task, "--result", result, "--wait", "120", ...flags).json;
  repo.write({ "test/slug.test.js": tests(WORDS, [...PUNCTUATION, "hello-web"], DIGITS) });
  done("reproduce", 'The new test fails: "Top 10 tips" gives top-tips.');
  await state("working", page);
  repo.write({ "src/slug.js": AFTER });
  done("fix", "The pattern dropped 0-9.", ...changed);
  await state("gate-failed", page, "Fix the cause");
  repo.write({ "test/slug.test.js": tests(WORDS, [...PUNCTUATION, "hello-web-2"], DIGITS) });
  done("fix", "The pattern dropped 0-9. One old test expected that, so I corrected it.", ...changed);
  const asked = done("approval", "The pattern now keeps digits. One old test had the bug in its expected value.");
  if (!asked.concerns?.length || !asked.proved?.length)
    throw new Error(`No concern, or no proof: ${JSON.stringify(asked)}`);
  await picture(join(PACKAGE, "docs/images/canvas.png"), page, {
    viewport: { width: 1600, height: 1420 },
    coloured: true,
    deviceScaleFactor: 1.25,
  });

  if (folder) {
    await state("approval", page, "Review");
    await picture(join(folder, "approval-wide.png"), page, {
      click: "Full width",
      viewport: { width: 1440, height: 1400 },
    });
    await picture(join(folder, "approval-skip.png"), page, { click: "Skip…" });
    await picture(join(folder, "approval-sideways.png"), page, {
      click: "Review",
      viewport: { width: 844, height: 390 },
    });
    repo.tgp("approve", run, "approval");
    await state("done", page, "Details");

    const twelve = repo.start("dummy-12");
    const workdir = repo.in(repo.tgp("next", twelve).json.workdir);
    workdir.write({
      "hello.txt": "hello tgp\n",
      "config.json": '{"name":"dummy","version":1}',
      "notes/a.md": "a",
      "notes/b.md": "b",
      "notes/c.md": "c",
    });
    for (const task of ["make_workdir", "write_hello", "write_config", "write_notes"]) repo.done(twelve, task);
    await state("twelve", `/r/${twelve}`);
    const long = repo.start(MIGRATION, "--title", "Move 200 tables to the new schema");
    for (let table = 1; table <= 22; table++) repo.done(long, `table_${table}`);
    await state("two-hundred", `/r/${long}`);
    const stuck = repo.start(MIGRATION, "--title", "Move the archive tables");
    repo.tgp("fail", stuck, "table_1", "--error", "The table is locked.");
    await state("list", "/");
    await picture(join(folder, "start.png"), "/", { click: "Fix a bug" });
    await state("statistics", "/stats");

    const slow = `let n = 0; setInterval(() => console.log("ok", ++n, "- imports a table"), 200)`;
    const gates = [reported, { type: "command", label: "the import runs", shell: "node", run: slow }];
    const checking = repo.start({ id: "import", tasks: [{ id: "load", title: "Load the data", gates }] });
    repo.tgp("done", checking, "load", "--result", "Loaded.", "--wait", "1");
    await state("checking", `/r/${checking}`);
    repo.tgp("abort", checking, "--reason", "The import would not end.");
    await state("aborted", `/r/${checking}`);
  }
} finally {
  await browser.close();
  await canvas.stop();
  box.remove();
}
