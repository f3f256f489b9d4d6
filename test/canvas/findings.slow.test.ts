import { pathToFileURL } from "node:url";
import { describe, expect, test } from "vitest";
import { ASKS, expectAccessible, inBrowser, PHONE } from "../support/browser.ts";
import { BROWSER } from "../support/canvas.ts";
import { flow } from "../support/flows.ts";
import { code, DIGITS, FIX, HEAD, it, LOWERS, SLUGS } from "../support/slug-project.ts";
import { lacks } from "../support/tools.ts";

const PROJECT = { ...SLUGS, ".tgp/config.yaml": "commands: { test: node --test }\n" };
const BUGFIX = flow(
  { fix: { max_attempts: 1, gates: [{ type: "tests", proof: "bug" }] } },
  { approval: { rework: "fix", gates: ["manual"] } },
);
const RESULTS = '[aria-label="Test results"]';

describe.skipIf(lacks(BROWSER))("the page says only what is true of the files in question", () => {
  const { watching, visit } = inBrowser();

  test("after an override it shows the failures, and after a further edit it claims nothing", async () => {
    const { repo, run, page, click, shows } = await watching(BUGFIX, {}, PROJECT);
    repo.write(FIX).done(run, "fix", "--wait", "100");
    repo.done(run, "approval");
    await shows(RESULTS, "1 test failed on the old code");
    await click("Reject");
    await shows('[data-task="fix"]', "Sent back");
    repo.tgp("next", run);
    repo.write({ "src/slug.js": code('"broken"') }).done(run, "fix", "--wait", "100");
    await shows(RESULTS, /fail with this change[\s\S]*joins words/);
    await click("Skip…");
    await shows(`dialog ${RESULTS}`, "fail with this change");
    await page.getByLabel("Reason").fill("Ship it.");
    await click("Skip task");
    await shows('[data-task="fix"]', "Overridden");
    repo.tgp("next", run);
    repo.done(run, "approval");
    await page.getByLabel("Note").waitFor();
    for (const tab of ["Task", "Overview"]) {
      await click(tab);
      await shows(RESULTS, /fail with this change[\s\S]*No test proves the change[\s\S]*0 tests passed/);
    }

    repo.tgp("reject", run, "approval");
    repo.write({ "src/slug.js": code('"untried"') });
    repo.tgp("fail", run, "fix", "--error", "Stuck.");
    await page.locator('[data-task="fix"]').click();
    await click("Skip…");
    await shows(`dialog ${RESULTS}`, "The tests have not run on these files");
  });

  test.each([{}, PHONE])("one key visits every finding, wherever in the change its line is: %j", async (options) => {
    const lines = (changed) =>
      Array.from({ length: 80 }, (_, at) => `step(${at + 1}${changed && at > 45 ? ", 0" : ""});\n`).join("");
    const files = (changed) => ({ "a.js": lines(changed), "yarn.lock": `${changed}\n`, "z.js": lines(changed) });
    const { repo, run, page, click, shows } = await watching(ASKS, options, files(false));
    const concern = (file, line) => ({ kind: "test_changed", item: "a test", note: `in ${file}`, file, line });
    const concerns = [concern("a.js", 20), concern("yarn.lock"), concern("unchanged.js", 7)];
    const counts = { passed: 1, proved: 0, broken: 0, already_failing: 0, flaky: 0 };
    const untested = [{ file: "z.js", line: 70, note: "can be deleted" }];
    const tests = { runner: "node-test", proved: [], broken: [], already_failing: [], flaky: [], counts, untested };
    await page.route("**/review?*", async (route) => {
      await route.fulfill({ json: { ...(await (await route.fetch()).json()), concerns, tests } });
    });
    repo.write(files(true)).done(run, "build");
    await click("Review");
    await shows(".concerns", "in a.js");

    const focused = page.locator(".flag:focus");
    const isInView = () => focused.evaluate((flag) => Math.abs(flag.getBoundingClientRect().y - 400) < 400);
    for (const words of ["in a.js", "in yarn.lock", "can be deleted", "unchanged.js:7", "in a.js"]) {
      await page.keyboard.press("n");
      await shows(".flag:focus", words);
      await expect.poll(isInView).toBe(true);
    }
    await shows(".line:has(+ .flag:focus)", "step(20);");
    await expectAccessible(page);
    await click("z.js:70");
    await shows(".line:has(+ .flag:focus)", "step(70, 0);");
    await page.keyboard.press("p");
    await shows(".flag:focus", "in yarn.lock");

    await page.locator(".file").first().getByLabel("Comment on line 19", { exact: true }).click();
    await page.getByLabel("Comment", { exact: true }).fill("On a line of context.");
    await page.unrouteAll();
    await page.reload();
    await page.locator(".file").first().scrollIntoViewIfNeeded();
    await shows(".comment", "On a line of context.");
  });

  test("the page, its export and the Markdown report name the same lines", async () => {
    const { repo, run, page, click, shows } = await watching(
      BUGFIX,
      {},
      { ...PROJECT, ".tgp/workflows/flow.yaml": JSON.stringify(BUGFIX) },
    );
    const slug = `export function slug(text) {
  if (text === "") {
    return "untitled";
  }
  return text.toLowerCase().replace(/[^a-z0-9]+/g, "_");
}\n`;
    const joins = it("joins words", "a b", "a_b");
    repo.write({ "src/slug.js": slug, "test/slug.test.js": HEAD + LOWERS + joins + it("keeps digits", "a1", "a1") });
    repo.done(run, "fix", "--wait", "100");
    repo.done(run, "approval");
    await click("src/slug.js:3");
    await shows(".line:has(+ .flag:focus)", "untitled");
    await page.keyboard.press("n");
    await shows(".line:has(+ .flag:focus)", "joins words");
    const places = await page.locator(".flag-link").allTextContents();

    await click("Approve");
    await shows(".head .chip", "Done");
    repo.tgp("export", run, "-o", "../run.html");
    const file = await visit(pathToFileURL(repo.path("../run.html")).href, { offline: true });
    await file.shows(".concerns", "joins words");
    expect(await file.page.locator(".flag-link").allTextContents()).toEqual(places);
    await file.click("src/slug.js:3");
    await file.shows(".flag:focus", "src/slug.js:3");
    repo.commit(`Fix\n\nTgp-Run: ${run}`);
    const markdown = repo.tgp("verify", "--base", "HEAD~", "--format", "markdown").stdout.replaceAll("&#8203;", "");
    for (const place of places) expect(markdown).toContain(place);
  });

  test("a failed attempt's concern is on the task, in Skip, in the review and in the export", async () => {
    const { repo, run, page, click, shows } = await watching(BUGFIX, {}, PROJECT);
    const offline = it("needs the network", "a", "b");
    repo.write({ ...FIX, "test/slug.test.js": HEAD + LOWERS, "test/digits.test.js": HEAD + DIGITS + offline });
    repo.done(run, "fix", "--wait", "100");
    await shows(".panel .concerns", "joins words");
    await shows(".evidence", /Concern:.*joins words/);
    await click("Skip…");
    await shows("dialog .concerns", "joins words");
    for (const box of await page.locator("dialog input:checked:enabled").all()) await box.uncheck();
    await shows("dialog .buttons", "Tick at least one gate");
    await page.locator("dialog input:enabled").first().check();
    await page.getByLabel("Reason").fill("No network here.");
    await expectAccessible(page);
    await click("Skip task");
    await shows('[data-task="fix"]', "Overridden");
    repo.tgp("next", run);
    repo.done(run, "approval");
    await shows(".lead .concerns", /joins words[\s\S]*Accepted by Test Person/);

    repo.tgp("export", run, "-o", "../run.html");
    const file = await visit(pathToFileURL(repo.path("../run.html")).href, { offline: true });
    await file.shows(".concerns", "joins words");
    await file.shows(RESULTS, /fails with this change[\s\S]*needs the network/);
  });
});
