// `npm run pictures` plays real runs and makes docs/images/canvas.png.
// `npm run pictures -- FOLDER` also puts a picture of every state in that folder, to look at after a change of design.
import { join } from "node:path";
import { launchBrowser, startCanvas } from "../support/canvas.ts";
import { PACKAGE, Sandbox } from "../support/sandbox.ts";

const folder = process.argv[2];
const BEFORE = `export function createLimiter({ limit }) {
  const counts = new Map();

  return function take(key) {
    const count = (counts.get(key) ?? 0) + 1;
    counts.set(key, count);
    return { allowed: count <= limit };
  };
}
`;
const AFTER = `export function createLimiter({ limit, windowMs, now = Date.now }) {
  const windows = new Map();

  return function take(key) {
    const hits = (windows.get(key) ?? []).filter((at) => at > now() - windowMs);
    if (hits.length >= limit) {
      return { allowed: false, retryAfterMs: hits[0] + windowMs - now() };
    }
    windows.set(key, [...hits, now()]);
    return { allowed: true };
  };
}
`;
const TEST = `import assert from "node:assert/strict";
import test from "node:test";
import { createLimiter } from "../src/limiter.js";

test("a client is let in again after the window", () => {
  let time = 0;
  const take = createLimiter({ limit: 1, windowMs: 1000, now: () => time });
  take("client");
  assert.deepEqual(take("client"), { allowed: false, retryAfterMs: 1000 });
  time = 1000;
  assert.equal(take("client").allowed, true);
});
`;
const tests = {
  type: "command",
  label: "tests pass",
  run: "node --test --test-reporter=spec",
  hint: "Mend the code, not the test.",
};
const touches = (label, path) => ({ type: "diff_touches", label, paths: [path] });
const FEATURE = {
  id: "feature",
  title: "Build a feature",
  description: "A failing test, code and docs, a review, then release notes.",
  stages: [
    {
      id: "test",
      title: "Write a failing test",
      gates: [
        touches("a test file changed", "test/**"),
        { ...tests, label: "the new test fails", expect_exit: "nonzero" },
      ],
    },
    {
      id: "implement",
      title: "Make the test pass",
      description: "Count requests in a sliding window, and tell a refused client when to come back.",
      done_when: "The whole suite passes, and the test is as it was written.",
      gates: [
        touches("code changed", "src/**"),
        { type: "unchanged_since", label: "the test is untouched", task: "test" },
        tests,
      ],
    },
    {
      id: "review",
      title: "Review the change",
      rework: "implement",
      gates: [
        tests,
        { type: "manual", label: "a person approves", prompt: "Is the limiter as planned, and fit to merge?" },
      ],
    },
    {
      title: "Tell the users",
      tasks: [
        {
          id: "docs",
          title: "Update the README",
          skippable: true,
          gates: [touches("the README changed", "README.md")],
        },
        {
          id: "changelog",
          title: "Add a changelog entry",
          gates: [{ type: "file_exists", label: "the changelog exists", path: "CHANGELOG.md" }],
        },
      ],
    },
  ],
};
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
  { "package.json": '{"type":"module"}\n', "README.md": "# API\n", "src/limiter.js": BEFORE },
  "api",
);
const canvas = await startCanvas(repo);
const browser = await launchBrowser();
const DESKTOP = { width: 1440, height: 900 };
const PHONE = { width: 390, height: 844 };

async function picture(
  file,
  path,
  { viewport = DESKTOP, colorScheme = "light", deviceScaleFactor = 1, click = "" } = {},
) {
  const page = await browser.newPage({ viewport, colorScheme, deviceScaleFactor, reducedMotion: "reduce" });
  await page.goto(canvas.link(path));
  await page.locator("main").waitFor();
  if (click) await page.getByRole("button", { name: click }).first().click();
  await page.waitForTimeout(800);
  await page.screenshot({ path: file });
  await page.close();
}

async function state(name, path, click = "") {
  if (!folder) return;
  await picture(join(folder, `${name}-light.png`), path);
  await picture(join(folder, `${name}-dark.png`), path, {
    colorScheme: "dark",
    click: click.startsWith("Build") ? click : "",
  });
  await picture(join(folder, `${name}-phone.png`), path, { viewport: PHONE, click });
}

try {
  const run = repo.start(FEATURE, "--title", "Rate-limit the public API");
  const page = `/r/${run}`;
  const done = (task, result) => repo.tgp("done", run, task, "--result", result);
  repo.write({ "test/limiter.test.js": TEST });
  done("test", "The test fails: the counter never resets.");
  await state("working", page);
  repo.write({ "src/limiter.js": AFTER.replace("at > now()", "at >= now()") });
  done("implement", "Replaced the counter with a sliding window.");
  await state("gate-failed", page);
  repo.write({ "src/limiter.js": AFTER });
  done("implement", "The window's edge was off by one. All tests pass.");
  done(
    "review",
    "Requests are now counted in a sliding window, and a refused client learns when to retry. State is in memory, so each instance limits on its own.",
  );
  await picture(join(PACKAGE, "docs/images/canvas.png"), page, {
    viewport: { width: 1440, height: 860 },
    deviceScaleFactor: 1.5,
  });

  if (folder) {
    await state("approval", page, "Review");
    repo.tgp("approve", run, "review", "--note", "Good. One instance is enough for now.");
    repo.tgp("next", run);
    repo.tgp("fail", run, "changelog", "--error", "The project keeps no changelog, and I may not choose its format.");
    await state("blocked", page);
    repo.tgp("skip", run, "changelog", "--override", "--reason", "We write release notes on the forge.");
    repo.write({
      "README.md": "# API\n\nRequests are limited per client.\n",
      "test/limiter.test.js": `${TEST}// Checked.\n`,
    });
    done("docs", "Described the limit.");
    await state("recheck", page);
    repo.tgp("approve", run, "recheck");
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
    await state("list", "/", "Build a feature");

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
