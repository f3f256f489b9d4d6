import { chmodSync, symlinkSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { ASKS, expectAccessible, inBrowser } from "../support/browser.ts";
import { BROWSER } from "../support/canvas.ts";
import { flow, SAID } from "../support/flows.ts";
import { WINDOWS } from "../support/sandbox.ts";
import { lacks } from "../support/tools.ts";

describe.skipIf(lacks(BROWSER))("a person never accepts what the page did not show", () => {
  const { watching } = inBrowser();

  test("Skip is for the files that its dialog showed, and the next approval names it and every other skip", async () => {
    const workflow = flow({ build: [SAID] }, { docs: { skippable: true, gates: [SAID] } }, { review: ["manual"] });
    const { repo, run, page, click, shows } = await watching(workflow);
    repo.tgp("fail", run, "build", "--error", "No compiler.");
    await shows(".banner", "Blocked");
    repo.write({ "before.txt": "added before the dialog\n" });
    await click("Skip…");
    await shows("dialog .line.done", "added before the dialog");
    repo.write({ "behind.txt": "added behind the dialog\n" });
    await page.getByLabel("Reason").fill("Built by hand.");
    await click("Skip task");
    await shows("dialog [role=alert]", "changed since you looked");
    await shows("dialog .line.done", "added behind the dialog");
    expect(repo.events(run).map(({ type }) => type)).not.toContain("task_skipped");
    await click("Skip task");
    await shows('[data-task="build"]', "Overridden");
    const { mark } = repo.events(run).find(({ type }) => type === "task_skipped");
    expect(mark.diff.map(({ path }) => path)).toEqual(["before.txt", "behind.txt"]);

    repo.tgp("next", run);
    repo.tgp("skip", run, "docs", "--reason", "Nothing to tell.");
    repo.done(run, "review");
    const skips = '[aria-label="Overrides and skips"]';
    await shows(skips, "build was overridden by Test Person: Built by hand.");
    await shows(skips, "docs was skipped by the agent: Nothing to tell.");
  });

  test("it warns of an edit after the report, and of a new report whatever tab is open", async () => {
    const { repo, run, page, button, click, shows } = await watching();
    repo.write({ "a.txt": "harmless\n" }).done(run, "build");
    await shows(".line.done", "harmless");
    await page.getByLabel("Note").fill("Typed at the first report.");
    repo.write({ "a.txt": "something else\n" });
    await shows(".decision [role=alert]", "1 file changed after this report: a.txt");
    await click("Show the edits");
    await shows(".line.done", "something else");

    await click("Timeline");
    repo.tgp("reject", run, "build");
    repo.done(run, "build");
    await shows(".banner", "Reported again");
    await click("Task");
    await shows(".line.done", "something else");
    expect(await button("Approve").isDisabled()).toBe(true);
    await click("I have seen it");
    await click("Approve");
    await shows('[data-task="build"]', "Done");
    expect(repo.events(run).find(({ type }) => type === "approved").note).toBe("Typed at the first report.");
  });

  test.skipIf(WINDOWS)("every changed byte, mode, link, binary file and rename is visible or named", async () => {
    const moved = "one\ntwo\nthree\nfour\n";
    const files = { "ends.txt": "a\n", "latin.txt": Buffer.from("caf\xe9\n", "latin1"), "run.sh": "true\n" };
    const { repo, run, page, shows } = await watching(ASKS, {}, { ...files, "old.txt": moved, "yarn.lock": "a\n" });
    repo.write({ "ends.txt": "a\r\n", "latin.txt": Buffer.from("caf\xe8\n", "latin1"), "logo.png": "\0PNG" });
    repo.write({ "old.txt": null, "new.txt": moved, "yarn.lock": "b\n" });
    chmodSync(repo.path("run.sh"), 0o755);
    symlinkSync("run.sh", repo.path("link"));
    repo.done(run, "build");
    for (const heading of [
      /ends.txt.*line endings changed/,
      /link.*symbolic link/,
      /logo.png.*binary/,
      /old.txt → new.txt.*renamed/,
      /run.sh.*plain file → executable/,
      /yarn.lock.*folded/,
    ]) {
      await shows(".file summary", heading);
    }
    // The highlighter may cut these spans up while they are read.
    const spelled = async () => (await page.locator(".line .spelled").allTextContents()).join("");
    await expect.poll(spelled).toBe("\\r\\xe9\\xe8");
    await expectAccessible(page);
  });

  test("comments reach the agent with file and line and without the code, and the rework is shown alone", async () => {
    const code = (second) => `const first = 1;\n${second}\nconst third = 3;\n`;
    const { repo, run, page, click, shows, read } = await watching(ASKS, {}, { "a.js": code("const second = 2;") });
    repo.write({ "a.js": code("const second = unquoted;"), "b.txt": "stays\n" }).done(run, "build");
    await shows(".line.done .word", "unquoted");
    await shows(".line .hljs-keyword", "const");
    await read();
    await click("Comment on line 2");
    await page.getByLabel("Comment", { exact: true }).fill("Use a number.");
    await click("Save comment");
    await page.reload();
    await shows(".comment", "Use a number.");
    await page.getByLabel("Note").fill("Nearly.");
    await click("Comment on removed line 2");
    await page.getByLabel("Comment", { exact: true }).fill("Why did this go?");
    await click("Reject");
    await shows('[data-task="build"]', "Sent back");
    const feedback = "Nearly.\na.js:2: Use a number.\na.js:2 (removed line): Why did this go?";
    expect(repo.tgp("next").json.tasks[0].feedback).toBe(feedback);
    expect(repo.git("log", "-p", `tgp/runs/${run}`)).not.toContain("unquoted");

    repo.write({ "a.js": code("const second = 22;") }).done(run, "build");
    await click("Since I last looked");
    await shows(".line.failed", "unquoted");
    expect(await page.locator(".file summary code").allTextContents()).toEqual(["a.js"]);
    expect([await page.getByLabel("Note").inputValue(), await page.locator(".comment").count()]).toEqual(["", 0]);
  });
});
