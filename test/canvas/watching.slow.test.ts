import { readFileSync } from "node:fs";
import { describe, expect, onTestFinished, test } from "vitest";
import { isAlive } from "../../src/system/background.ts";
import { ASKS, expectAccessible, inBrowser } from "../support/browser.ts";
import { BROWSER, serving } from "../support/canvas.ts";
import { allEnded, driven } from "../support/driven.ts";
import { flow, node, SAID } from "../support/flows.ts";
import { sandbox } from "../support/sandbox.ts";
import { lacks } from "../support/tools.ts";

const numbered = (count, changed = 0) =>
  Array.from({ length: count }, (_, index) => `line(${index + 1}${index + 1 === changed ? ", changed" : ""});\n`).join(
    "",
  );

describe.skipIf(lacks(BROWSER))("watching and reading in Chromium", () => {
  const { visit, watching } = inBrowser();

  test("a change of 500 files lists them all, draws only what is near, and gives more context on demand", async () => {
    const files = (changed) =>
      Object.fromEntries(
        Array.from({ length: 500 }, (_, index) => [
          `src/f${100 + index}.js`,
          numbered(100, changed) + numbered(changed / 2),
        ]),
      );
    const { repo, run, page, shows } = await watching(ASKS, {}, files(0));
    expect(page.workers()).toEqual([]);
    repo.write(files(50)).done(run, "build");
    await shows(".file-list", "500 files changed");
    expect(await page.locator(".line").count()).toBeLessThan(3000);
    await page.getByTitle("src/f599.js").click();
    const last = page.locator(".file").last();
    await last.locator(".word").filter({ hasText: "changed" }).first().waitFor();
    await last.getByRole("button", { name: "Show lines 1 to 46" }).click();
    await last.getByRole("button", { name: "Show lines 1 to 26" }).waitFor();
    await last.locator(".line").filter({ hasText: "line(27);" }).waitFor();
    await last.locator(".line").last().scrollIntoViewIfNeeded();
    const [heading, panel] = await Promise.all(
      [last.locator("summary"), page.locator(".panel-body")].map((box) => box.boundingBox()),
    );
    expect(Math.abs(heading.y - panel.y)).toBeLessThan(2);
  });

  test("concerns, with the old test's failure, and the proving tests lead a review, here and in the terminal", async () => {
    const suite = (...cases) =>
      `const { test } = require("node:test"); const { equal } = require("node:assert"); const f = require("./f.js");\n${cases.join("\n")}\n`;
    const halves = (expected) => `test("halves", () => equal(f(1), ${expected}));`;
    const { repo, run, page, shows } = await watching(
      flow({ fix: [{ type: "tests", proof: "bug" }] }, { approval: ["manual"] }),
      {},
      {
        ".tgp/config.yaml": "commands: { test: node --test }\n",
        "f.js": "module.exports = (n) => n >> 1;\n",
        "f.test.js": suite(halves(0)),
      },
    );
    repo.write({
      "f.js": "module.exports = (n) => n / 2;\n",
      "f.test.js": suite(halves(0.5), 'test("odd", () => equal(f(3), 1.5));'),
    });
    repo.done(run, "fix", "--wait", "100");
    repo.done(run, "approval");
    await shows(".line.done", "n / 2");
    const inOrder = /concern[\s\S]*halves[\s\S]*0.5 == 0[\s\S]*odd[\s\S]*did it[\s\S]*n \/ 2/;
    expect(await page.locator(".panel-body").innerText()).toMatch(inOrder);
    await expectAccessible(page);
    await page.emulateMedia({ colorScheme: "dark" });
    await expectAccessible(page);
    const { stderr } = repo.tgp("approve", run, "approval");
    expect(stderr).toMatch(/^concern/);
    expect(stderr).toMatch(inOrder);
  });

  test("a failed attempt shows its diff, and a cut log says so and can be had whole", async () => {
    const noisy = node('console.log("first line\\n" + "filler\\n".repeat(50000)); process.exitCode = 1');
    const { repo, run, page, click, shows } = await watching(flow({ build: [noisy] }));
    repo.write({ "a.txt": "the attempt\n" }).done(run, "build");
    repo.write({ "a.txt": "written since\n" });
    await shows(".line.done", "the attempt");
    await click("Show the log");
    await shows(".evidence", "The log is cut");
    const [download] = await Promise.all([page.waitForEvent("download"), click("Download the whole log")]);
    expect(readFileSync(await download.path(), "utf8")).toContain("first line\nfiller");
  });

  test("an old link keeps the good token, a trailing slash is harmless, and a stalled server is not live", async () => {
    const { canvas, run, page, shows } = await watching();
    await page.goto(`${canvas.url}/r/${run}/#token=an-old-one`);
    await shows(".link", "Live");
    await page.goto(canvas.url);
    await shows("a.row", "In progress");
    onTestFinished(() => canvas.signal("SIGCONT"));
    canvas.signal("SIGSTOP");
    await shows(".link", "Reconnecting");
    await page.getByRole("button", { name: "Ended" }).click();
    await shows("[role=alert]", "does not answer");
    expect(await page.locator("a.row").count()).toBe(0);
    canvas.signal("SIGCONT");
    await shows(".link", "Live");
  });

  test("an expired lease is not shown as running, and times have dates", async () => {
    const { shows } = await watching({ ...ASKS, settings: { lease_s: 1 } });
    await shows('[data-task="build"]', "Abandoned");
    await shows(".banner", "not been heard from in time");
    await shows(".timeline time", new Date().toLocaleDateString("en", { month: "short" }));
  });

  test("the list keeps its search and its place", async () => {
    const repo = sandbox().repo();
    for (let count = 0; count < 8; count++) repo.start(ASKS, "--title", `Café ${count}`);
    const { page, shows } = await visit((await serving(repo)).link(), { viewport: { width: 900, height: 400 } });
    await page.getByLabel("Search runs").fill("cafe");
    await page.waitForURL(/q=cafe/);
    await page.getByText("Café 0").click();
    await shows("h1", "Café 0");
    await page.goBack();
    await shows("a.row", "Café 0");
    expect(await page.getByLabel("Search runs").inputValue()).toBe("cafe");
    expect(await page.locator("main").evaluate((list) => list.scrollTop)).toBeGreaterThan(100);
  });

  test("on a phone on its side the diff has the screen, and the buttons can be reached", async () => {
    const { repo, run, page, click, shows } = await watching(ASKS, { viewport: { width: 932, height: 380 } });
    repo.write({ "a.js": numbered(60) }).done(run, "build");
    await click("Review");
    await page.locator(".line").nth(30).scrollIntoViewIfNeeded();
    const inView = (lines) => lines.filter((line) => Math.abs(line.getBoundingClientRect().y - 190) < 190).length;
    expect(await page.locator(".line").evaluateAll(inView)).toBeGreaterThan(15);
    await click("Approve");
    await shows('[data-task="build"]', "Done");
  });

  test("tasks that the page was not sent are counted, and come on demand", async () => {
    const passed = (index) => ({ [`t${index}`]: { when: { changed: ["none"] }, gates: [SAID] } });
    const { page, card, click, shows } = await watching(
      flow(...Array.from({ length: 100 }, (_, index) => passed(index)), { last: [SAID] }),
    );
    await shows(".left-out", "41 earlier tasks");
    await click("Timeline");
    await page.getByRole("button", { name: /Show more of \d+ events/ }).click();
    await click("t3");
    await shows(".panel .facts", "t3");
    await page.locator(".left-out").first().click();
    await card("t0").waitFor();
  });

  test("it starts a run with an agent from the config, and shows what that is doing", async () => {
    const script = { build: [{ until: "go" }] };
    const { repo, release } = driven(flow({ build: [SAID, "manual"] }), script);
    const { page, click, shows } = await visit((await serving(repo)).link());
    await page.locator(".workflows .row").filter({ hasText: "flow ·" }).click();
    await page.getByLabel("Title", { exact: true }).fill("Build it");
    await expect.poll(() => page.getByLabel("Agent").inputValue()).toBe("mine");
    await page.getByLabel("Agent").selectOption("other");
    await click("Start run");
    await shows(".driver", "other is working on build");
    const { pid } = JSON.parse(repo.read(`.git/tgp/runs/${page.url().split("/r/")[1]}/activity.json`));
    onTestFinished(() => void (isAlive(pid) && process.kill(pid)));
    await expectAccessible(page);
    release("go");
    await shows(".panel .facts", "Worked by other");
    await click("Approve");
    await shows(".head .facts", "Agents used");
    await shows(".head .chip", "Done");
    await allEnded(pid);
  });
});
