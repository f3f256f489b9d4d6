import { describe, expect, onTestFinished, test } from "vitest";
import { isAlive } from "../../src/system/background.ts";
import { expectAccessible, inBrowser } from "../support/browser.ts";
import { BROWSER, serving } from "../support/canvas.ts";
import { block, driven, eventually } from "../support/driven.ts";
import { flow, SAID } from "../support/flows.ts";
import { lacks } from "../support/tools.ts";

const WORK = flow({ build: { max_attempts: 5, gates: [SAID, "manual"] } });
const writes = (file, text) => ({ writes: { [file]: `${text}\n` } });

describe.skipIf(lacks(BROWSER))("the morning after a night of tgp run", () => {
  const { visit } = inBrowser();

  /** The drivers that the page starts outlive its server. */
  function endDrivers(repo) {
    onTestFinished(() => {
      for (const { run_id } of repo.tgp("runs").json.runs) {
        const file = `.git/tgp/runs/${run_id}/activity.json`;
        const { pid, phase } = repo.has(file) ? JSON.parse(repo.read(file)) : {};
        if (pid && phase !== "stopped" && isAlive(pid)) process.kill(pid);
      }
    });
  }

  test("the list says how each title stands, and every one can be taken to its end from the page", async () => {
    const { repo, box, run, rewrite, turns } = driven(WORK, {
      "Ready/build": [writes("ready.txt", "first")],
      "Asks/build": [{ say: block({ cannot: "Tabs or spaces?" }) }, writes("asks.txt", "tabs")],
      "Crashes/build": [{ crash: "out of memory" }],
    });
    endDrivers(repo);
    box.folder("lists").write({ "night.txt": "Ready\nAsks\nCrashes\n" });
    run("flow", "--each", box.folder("lists").path("night.txt"));
    const canvas = await serving(repo);
    const { page, click, shows } = await visit(canvas.link());
    const needed = '[aria-label="Needs you"] li';
    await shows(needed, /Ready\s*tgp\/ready.*Awaiting approval/);
    await shows(needed, /Asks\s*tgp\/asks.*Blocked.*Tabs or spaces\?/);
    await shows(needed, /Crashes\s*tgp\/crashes.*Stopped/);
    await expectAccessible(page);
    await page.getByLabel("Search runs").fill("stopped");
    await expect.poll(() => page.locator("a.row strong").allTextContents()).toEqual(["Crashes", "Asks"]);
    await page.getByLabel("Search runs").fill("");

    await click("Retry…");
    await page.getByLabel("Note for the agent").fill("Use tabs.");
    await click("Retry");
    await shows(needed, /Asks.*Awaiting approval/);
    expect(turns().at(-1).prompt).toContain("Use tabs.");

    await page.getByRole("link", { name: /Crashes/ }).click();
    await shows(".head .chip", "Stopped");
    await shows('[data-task="build"]', "Stopped");
    expect(await page.locator("main").innerText()).not.toContain("tgp next");
    rewrite({
      "Crashes/build": [writes("crashes.txt", "mended")],
      "Ready/build": [writes("ready.txt", "second")],
      recheck: [writes("ready.txt", "third")],
    });
    await click("Go on…");
    await click("Start the agent");
    await shows(".line.done", "mended");
    await click("Approve");
    await shows(".banner", /Finished.*tgp\/crashes/);
    await click("Open it");
    await shows("h1", "Asks");
    await click("Approve");
    await click("Open it");

    await shows(".line.done", "first");
    expect(await page.locator(".banners").innerText()).not.toMatch(/stopped/i);
    await click("Reject");
    await shows(".line.done", "second");
    await click("Approve");
    await shows(".banner", /Finished.*tgp\/ready/);
    await click("Changes 1");
    await click("Comment on line 1");
    await page.getByLabel("Comment", { exact: true }).fill("One more.");
    await click("Ask for a change…");
    await click("Start the agent");
    await eventually(() => turns().at(-1).prompt.includes("ready.txt:1: One more."));
    await click("Review");
    await shows(".line.done", "third");
    await click("Approve");
    await shows(".head .chip", "Done");

    const onBranch = (name) => repo.git("show", `tgp/${name}:${name}.txt`);
    expect(["ready", "asks", "crashes"].map(onBranch)).toEqual(["third", "tabs", "mended"]);
    expect([repo.git("status", "--porcelain"), repo.git("branch", "--show-current")]).toEqual(["", "main"]);
    await eventually(() => repo.git("worktree", "list").split("\n").length === 1);
  });

  test.each([[["manual"]], [[]]])("a commit that a hook refuses is never shown as finished work: %j", async (asks) => {
    const { repo, run } = driven(flow({ build: [SAID, ...asks] }), { build: [writes("a.txt", "built")] });
    endDrivers(repo);
    repo.write({ ".git/hooks/commit-msg": "#!/bin/sh\necho needs a ticket >&2; exit 1\n" }, 0o755);
    const { run_id } = run("flow", "--worktree", "--title", "Refused").json;
    const { page, shows } = await visit((await serving(repo)).link());
    await shows('[aria-label="Needs you"] li', /Refused.*needs a ticket/s);
    await page.getByRole("link", { name: /Refused/ }).click();
    await shows(".banner", "needs a ticket");
    expect(await page.locator(".banners").innerText()).not.toContain("Finished");
    expect(page.url()).toContain(run_id);
  });

  test("a killed driver is shown as stopped, and Resume starts another", async () => {
    const { repo, spawn, turn, release } = driven(WORK, { build: [{ until: "go", ...writes("a.txt", "built") }] });
    endDrivers(repo);
    const { child } = spawn("flow", "--worktree", "--title", "Killed");
    const { run } = await turn(1);
    const { page, click, shows } = await visit((await serving(repo)).link(`/r/${run}`));
    await shows(".driver", "is working on build");
    expect(await page.locator("main").innerText()).not.toContain("tgp next");
    child.kill("SIGKILL");
    await shows(".banner", /Stopped.*killed/);
    release("go");
    await click("Pause");
    await click("Resume");
    await shows(".line.done", "built");
  });

  test("a title whose setup failed is listed, and a run that was started with no agent can be given one", async () => {
    const { repo, run } = driven(
      WORK,
      { build: [writes("a.txt", "built")] },
      { config: { commands: { setup: "exit 7" } } },
    );
    endDrivers(repo);
    run("flow", "--worktree", "--title", "Never began");
    const { page, click, shows } = await visit((await serving(repo)).link());
    await shows('[aria-label="Needs you"] li', /Never began.*Not started.*setup/);

    await page.locator(".workflows .row").filter({ hasText: "flow ·" }).click();
    await page.getByLabel("Title", { exact: true }).fill(" ");
    await page.getByLabel("Agent").selectOption("");
    await click("Start run");
    expect(await page.locator("input:invalid").count()).toBe(1);
    await page.getByLabel("Title", { exact: true }).fill("By the page");
    await click("Start run");
    await click("Hand to an agent…");
    await click("Start the agent");
    await shows(".line.done", "built");
  });
});
