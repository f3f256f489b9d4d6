import { describe, expect, test } from "vitest";
import { expectAccessible, inBrowser, PHONE } from "../support/browser.ts";
import { BROWSER, serving } from "../support/canvas.ts";
import { flow, SAID } from "../support/flows.ts";
import { lacks } from "../support/tools.ts";

const ROUNDS = flow({ build: { max_attempts: 9, gates: ["manual"] } }, { ship: [SAID] });
const LANES = flow({ api: ["manual"], web: ["manual"] }, { ship: [SAID] });
const asAnn = (repo) => repo.with({ GIT_AUTHOR_NAME: "Ann", GIT_AUTHOR_EMAIL: "ann@example.com" });
const listedFiles = (page) => page.locator(".file summary code").allTextContents();
const notesOf = (repo, run, type) =>
  repo.events(run).flatMap((event) => (event.type === type ? (event.note ?? event.reason) : []));

describe.skipIf(lacks(BROWSER))("two reviewers", () => {
  const { watching } = inBrowser();

  async function twoLanes() {
    const watched = await watching(LANES);
    const { repo, run, shows } = watched;
    repo.write({ "api.js": "serve();\n" }).done(run, "api", "--changed", "api.js");
    repo.write({ "web.js": "draw();\n" }).done(run, "web", "--changed", "web.js");
    await shows('[data-task="web"]', "Awaiting approval");
    await shows(".line.done", "serve();");
    return watched;
  }

  test.each([
    ["the sheet is closed", PHONE],
    ["nobody is at the desk", {}],
  ])("a round is not counted as seen while %s", async (_, options) => {
    const { repo, run, page, click, shows, read } = await watching(ROUNDS, options);
    repo.write({ "a.js": "one\n", "b.js": "stays\n", "c.js": "undone later\n" }).done(run, "build");
    await click("Review");
    await read();
    await click("Reject");
    await shows('[data-task="build"]', "Sent back");

    repo.write({ "consts.js": "slipped in\n" }).done(run, "build");
    await page.locator(".line.done").filter({ hasText: "slipped in" }).waitFor({ state: "attached" });
    if (options === PHONE) await page.mouse.move(100, 100);
    asAnn(repo).tgp("reject", run, "build");
    await shows('[data-task="build"]', "Running");
    repo.write({ "a.js": "three\n", "c.js": null }).done(run, "build");
    await page.locator(".line.done").filter({ hasText: "three" }).waitFor({ state: "attached" });
    await click("Review");
    await click("I have seen it");
    await click("Since I last looked");
    await shows(".line.failed", "one");
    expect(await listedFiles(page)).toEqual(["a.js", "consts.js", "c.js"]);
  });

  test("a file that was never scrolled to, or never unfolded, is not counted as seen", async () => {
    const { repo, run, page, click, shows } = await watching(ROUNDS);
    repo.write({ "a.js": "one\n", "long.js": "line\n".repeat(200), "yarn.lock": "pinned\n" }).done(run, "build");
    await shows(".line.done", "one");
    await page.locator(".line.done").first().click();
    await click("Reject");
    await shows('[data-task="build"]', "Sent back");
    repo.done(run, "build");
    await click("Since I last looked");
    await expect.poll(() => listedFiles(page)).toEqual(["long.js", "yarn.lock"]);
  });

  test("when a colleague decides first, the buttons go and no others take their place", async () => {
    const { repo, run, page, button, click, shows } = await twoLanes();
    await page.getByLabel("Note").fill("Check the port.");
    await click("Comment on line 1");
    await page.getByLabel("Comment", { exact: true }).fill("Which host?");
    const { x, y } = await button("Approve").boundingBox();
    asAnn(repo).tgp("approve", run, "api");
    await shows(".panel [role=alert]", "“api” was approved by Ann");
    await page.mouse.click(x + 5, y + 5);
    await shows(".unsent", /Check the port.\s+api.js:1: Which host\?/);
    await expectAccessible(page);
    expect(notesOf(repo, run, "approved")).toEqual([""]);

    await click("Next: web");
    await shows(".line.done", "draw();");
    await click("Approve");
    await shows('[data-task="web"]', "Done");
    expect(notesOf(repo, run, "approved")).toEqual(["", ""]);
    await page.reload();
    await shows(".unsent", "Check the port.");
    await click("Discard it");
    await page.locator(".unsent").waitFor({ state: "detached" });
  });

  test("after one's own approval, the next lane's buttons do not take its place either", async () => {
    const { button, click, shows } = await twoLanes();
    await click("Approve");
    await shows(".panel [role=alert]", "Your decision is recorded");
    expect(await button("Approve").count()).toBe(0);
    await click("Next: web");
    await shows(".line.done", "draw();");
  });

  test("what is typed outlasts a reload and a new report, and any tab sends all of it", async () => {
    const { repo, run, page, click, shows } = await watching(ROUNDS);
    repo.write({ "a.js": "one\n", "b.js": "stays\n" }).done(run, "build");
    const comment = async (file, text) => {
      await page.locator(".file").nth(file).getByLabel("Comment on line 1").click();
      await page.locator(".file").nth(file).getByLabel("Comment", { exact: true }).fill(text);
    };
    await comment(0, "Still in the box.");
    await page.reload();
    await shows(".comment", "Still in the box.");
    await page.getByLabel("Note").fill("From tab 1.");
    await click("Changes 2");
    await comment(1, "From the Changes tab.");

    asAnn(repo).tgp("reject", run, "build", "--note", "Ann's.");
    repo.write({ "a.js": "two\n" }).done(run, "build");
    const second = await page.context().newPage();
    await second.goto(page.url());
    await second.getByRole("button", { name: "I have seen it" }).click();
    expect(await second.getByLabel("Note").inputValue()).toBe("From tab 1.");
    await click("Task");
    await page.getByLabel("Note").fill("From tab 1, and more.");
    await expect.poll(() => second.getByLabel("Note").inputValue()).toBe("From tab 1, and more.");
    await second.locator(".line.done").first().waitFor();
    await second.getByRole("button", { name: "Reject" }).click();
    await shows('[data-task="build"]', "From tab 1");
    expect(notesOf(repo, run, "rejected").at(-1)).toBe(
      "From tab 1, and more.\na.js:1 (of an earlier version): Still in the box.\nb.js:1: From the Changes tab.",
    );
    await page.locator(".comment-list, .decision textarea").first().waitFor({ state: "detached" });
  });

  test("Skip records the note and the comments, and says what it lacks", async () => {
    const { repo, run, page, button, click, shows } = await watching(ROUNDS);
    repo.write({ "a.js": "one\n" }).done(run, "build");
    await click("Comment on line 1");
    await page.getByLabel("Comment", { exact: true }).fill("Tidy later.");
    await page.getByLabel("Note").fill("Good enough.");
    await click("Skip…");
    expect(await page.getByLabel("Reason").inputValue()).toBe("Good enough.");
    await page.getByLabel("Reason").fill("  ");
    await shows("dialog .buttons", "Give a reason");
    expect(await button("Skip task").isDisabled()).toBe(true);
    await page.getByLabel("Reason").fill("Good enough for now.");
    await click("Skip task");
    await shows('[data-task="build"]', "Overridden");
    expect(notesOf(repo, run, "task_skipped")).toEqual(["Good enough for now.\na.js:1: Tidy later."]);
  });

  test("a report that closes the Skip dialog cannot be approved by the click that was meant for it", async () => {
    const { repo, run, page, card, button, click, shows } = await watching(ROUNDS, PHONE);
    await card("build").click();
    await click("Skip…");
    await page.getByLabel("Reason").fill("Too slow.");
    repo.write({ "a.js": "one\n" }).done(run, "build");
    await shows(".line.done", "one");
    expect([await button("Approve").isDisabled(), await page.getByLabel("Note").inputValue()]).toEqual([
      true,
      "Too slow.",
    ]);
  });

  test("a colleague's last rejection is told as one, and Retry waits until it has been read", async () => {
    const workflow = flow({ fix: [SAID] }, { review: { rework: "fix", max_reworks: 1, gates: ["manual"] } });
    const { repo, run, page, button, click, shows } = await watching(workflow);
    for (const round of [1, 2]) {
      repo.tgp("next", run);
      for (const task of ["fix", "review"]) repo.done(run, task);
      await shows(".decision", round === 1 ? "sends the work back to fix" : "Rejecting fails the task");
      asAnn(repo).tgp("reject", run, "review", "--note", "No.");
    }
    await shows(".decision", "A retry sends the work back to fix.");
    await shows(".gate", "Rejected");
    expect(await page.locator(".panel .facts").innerText()).not.toContain("attempts");
    expect(await button("Retry").isDisabled()).toBe(true);
    await click("I have seen it");
    await click("Retry");
    await shows('[data-task="fix"]', "Pending");
  });

  test("a warning about later edits goes when the recheck shows them", async () => {
    const { repo, run, page, click, shows } = await watching(flow({ build: ["manual"] }));
    repo.write({ "a.js": "one\n" }).done(run, "build");
    await shows(".line.done", "one");
    repo.write({ "a.js": "two\n" });
    await click("Approve");
    await shows(".banners", "not covered by this approval");
    repo.tgp("next", run);
    repo.done(run, "recheck");
    await shows(".line.done", "two");
    expect(await page.locator(".banners").innerText()).not.toContain("not covered");
  });

  test("an error goes once it is no longer true", async () => {
    const { repo, run, canvas, page, click, shows } = await watching();
    const errors = page.locator(".head [role=alert]");
    await page.route("**/pause?", async (route) => {
      asAnn(repo).tgp("pause", run);
      await route.continue();
    });
    await Promise.all([page.waitForResponse(/pause/), click("Pause")]);
    await click("Resume");
    await shows(".head .chip", "In progress");
    expect(await errors.count()).toBe(0);

    await page.unrouteAll();
    await canvas.stop("SIGKILL");
    await click("Pause");
    await shows(".head [role=alert]", "does not answer");
    await serving(repo, canvas.port);
    await errors.waitFor({ state: "detached" });
  });
});
