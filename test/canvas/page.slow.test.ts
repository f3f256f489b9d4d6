import { once } from "node:events";
import { createServer, request } from "node:http";
import { pathToFileURL } from "node:url";
import { describe, expect, onTestFinished, test } from "vitest";
import { stringify } from "yaml";
import { ASKS, expectAccessible, inBrowser, PHONE } from "../support/browser.ts";
import { BROWSER, serving, TOKEN } from "../support/canvas.ts";
import { flow, node, SAID } from "../support/flows.ts";
import { sandbox } from "../support/sandbox.ts";
import { lacks } from "../support/tools.ts";

const MARKUP = "<img src=x onerror=alert(1)>";

if (lacks(BROWSER)) console.warn("The canvas's browser tests are skipped: no Chromium on PATH or in TGP_TEST_BROWSER.");

describe.skipIf(lacks(BROWSER))("the canvas in Chromium", () => {
  const { visit, watching } = inBrowser();

  test("a CLI call appears without a reload; reject with a note and approve work beside the diff", async () => {
    const { repo, run, page, click, shows } = await watching();
    expect(page.url()).not.toContain("token");
    await shows(".instruction", "build");
    repo.write({ "README.md": "hello\nfirst try\n" }).done(run, "build");
    await shows(".banner", "Needs your approval");
    await shows(".line.done", "first try");
    await page.getByLabel("Note").fill("Try harder.");
    await click("Timeline");
    await click("Task");
    await click("Reject");
    await shows('[data-task="build"]', "Sent back: Try harder.");
    expect(repo.tgp("next").json.tasks[0].feedback).toBe("Try harder.");

    repo.write({ "README.md": "hello\nsecond try\n" }).done(run, "build");
    await shows(".line.done", "second try");
    await click("Approve");
    await shows('[data-task="build"]', "Done");
    await shows(".banner", "Waiting for an agent");
    expect(repo.events(run).find(({ type }) => type === "approved")).toMatchObject({
      note: "",
      by: { kind: "person" },
    });

    await page.getByRole("slider").fill("2");
    await shows('[data-task="build"]', "Awaiting approval");
    await shows(".line.done", "first try");
    expect(await page.getByRole("button", { name: /^(Approve|Pause|Abort)$/ }).count()).toBe(0);
    await click("Back to latest");
    await shows('[data-task="build"]', "Done");
  });

  test("retry, skip, pause, resume and abort work", async () => {
    const { repo, run, page, button, click, shows } = await watching();
    const fail = () => repo.tgp("next") && repo.tgp("fail", run, "build", "--error", "No compiler.");
    fail();
    await shows(".banner", "Blocked");
    await click("Retry");
    await shows('[data-task="build"]', "Pending");
    fail();
    await shows(".banner", "Blocked");
    await click("Skip…");
    await page.getByLabel("Reason").fill("Built by hand.");
    await expectAccessible(page);
    await click("Skip task");
    await shows('[data-task="build"]', /Overridden.*Built by hand/);
    await button("Pause").click();
    await shows(".banner", "Paused");
    await button("Resume").dispatchEvent("click", { detail: 2 });
    await click("Resume");
    await click("Abort");
    await page.getByLabel("Reason").fill("Wrong branch.");
    await click("Abort run");
    await shows(".banner", "Wrong branch.");
    await shows('[data-task="docs"]', "Stopped");
    const byPerson = repo.events(run).filter(({ by, type }) => by.kind === "person" && type !== "stage_opened");
    expect(byPerson.map(({ type }) => type)).toEqual(["retry", "task_skipped", "paused", "resumed", "aborted"]);
  });

  test("the page recovers after the server restarts", async () => {
    const { repo, run, canvas, shows } = await watching();
    await canvas.stop("SIGKILL");
    await shows(".link", "Reconnecting");
    repo.done(run, "build");
    await serving(repo, canvas.port);
    await shows(".banner", "Needs your approval");
    await shows(".link", "Live");
  });

  test("it works below a path of a proxy, and polls where that holds streams back", async () => {
    const proxy = createServer((incoming, outgoing) => {
      const { url = "", method, headers } = incoming;
      if (url.includes("/events")) return;
      const path = url.slice("/tools/tgp".length);
      incoming.pipe(
        request(canvas.url + path, { method, headers }, (reply) =>
          reply.pipe(outgoing.writeHead(reply.statusCode, reply.headers)),
        ).on("error", () => outgoing.destroy()),
      );
    });
    await once(proxy.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => proxy.close().closeAllConnections());
    const outside = `http://127.0.0.1:${proxy.address().port}/tools/tgp`;
    const repo = sandbox().repo().with({ TGP_PUBLIC_URL: outside });
    const run = repo.start(ASKS);
    const canvas = await serving(repo);
    const { page, click, shows } = await visit(`${outside}/#token=${TOKEN}`);
    await page.locator("a.row").click();
    repo.done(run, "build");
    await click("Approve");
    await shows('[data-task="build"]', "Done");
    expect(page.url()).toBe(repo.tgp("status").json.canvas_url);
  });

  test("a running gate's output is shown as it comes", async () => {
    const script =
      'console.log("compiling"); setInterval(() => require("fs").existsSync(process.env.HOME + "/go") && process.exit(0), 50)';
    const { repo, run, shows } = await watching(flow({ build: [node(script, { label: "it builds" })] }));
    const { ended } = repo.spawn("done", run, "build", "--result", "Built.");
    await shows('[data-task="build"]', "Checking: it builds");
    await shows(".output", "compiling");
    repo.box.folder("home").write({ go: "" });
    expect((await ended).json.state).toBe("done");
    await shows(".head .chip", "Done");
  });

  test("markup in titles, results, file names and logs stays text, live and in an export that opens offline", async () => {
    const gate = node(`console.log(${JSON.stringify(MARKUP)})`, { label: `gate ${MARKUP}` });
    const title = `</script><!-- ${MARKUP}`;
    const { repo, run, canvas, page, click, shows } = await watching({
      ...flow({ build: { title: MARKUP, gates: [gate, "manual"] } }),
      title,
    });
    const name = process.platform === "win32" ? "a&amp;.txt" : `${MARKUP}.txt`;
    repo.write({ [name]: `${MARKUP}\n` }).tgp("done", run, "build", "--result", `result ${MARKUP}`);
    for (const selector of ["h1", ".card", ".quote", ".line", ".timeline"]) await shows(selector, MARKUP);
    await shows(".file summary", name);
    await page.locator("summary.gate").click();
    await click("Show the log");
    await shows(".output", MARKUP);
    expect(await page.locator("img").count()).toBe(0);
    await page.goto(canvas.url);
    await shows("a.row", title);

    repo.tgp("export", run, "-o", "../run.html");
    await canvas.stop();
    const file = await visit(pathToFileURL(repo.path("../run.html")).href, { offline: true });
    await file.shows(".link", "Read-only export");
    for (const [selector, text] of [
      ["h1", title],
      [".quote", MARKUP],
      [".file summary", name],
    ])
      await file.shows(selector, text);
    expect(await file.page.locator("img, textarea").count()).toBe(0);
    expect(await file.page.getByRole("button", { name: /^(Approve|Reject|Skip|Pause|Abort)/ }).count()).toBe(0);
    await file.page.getByRole("slider").fill("1");
    await file.shows(".card", "Running");
  });

  test("without a token it says to run tgp open; with one, the list is live, searches and starts a workflow", async () => {
    const params = { ticket: { required: true }, size: { default: "small", choices: ["small", "large"] } };
    const repo = sandbox().repo({
      ".tgp/workflows/own.yaml": stringify({ ...ASKS, id: "own", title: "Our way", params }),
    });
    const canvas = await serving(repo);
    const { page, click, shows } = await visit(canvas.url);
    await shows(".shut", "tgp open");
    await expectAccessible(page);
    await page.goto(canvas.link());
    await shows(".empty", "No runs yet");

    repo.done(repo.start(ASKS, "--title", "Waits for you"), "build");
    const current = repo.start(ASKS, "--title", "Still at work");
    await expect
      .poll(() => page.locator("a.row strong").allTextContents(), { timeout: 60_000 })
      .toEqual(["Waits for you", "Still at work"]);
    await expectAccessible(page);
    await page.keyboard.press("/");
    await page.keyboard.type("still");
    await expect
      .poll(() => page.locator("a.row strong").allTextContents(), { timeout: 60_000 })
      .toEqual(["Still at work"]);

    await page.getByRole("button", { name: "Our way" }).click();
    await page.getByLabel("Title", { exact: true }).fill("From the page");
    await page.getByLabel("ticket").fill("T-7");
    await page.getByLabel("size").selectOption("large");
    await click("Start run");
    await shows("dialog", `Run ${current} stays this worktree's current run`);
    expect(repo.tgp("status").json.run_id).toBe(current);
    await click("Open the run");
    await shows("h1", "From the page");
    expect(repo.events(page.url().split("/r/")[1])[0].params).toEqual({ ticket: "T-7", size: "large" });
  });

  test("axe finds no serious fault in light or dark, with every kind of card on the board", async () => {
    const lanes = {
      asks: ["manual"],
      fails: [node("console.log('no'); process.exit(1)")],
      gives_up: [SAID],
      waved: [SAID],
    };
    const { repo, run, page, card, click, shows } = await watching(flow({ first: [SAID] }, lanes, { last: [SAID] }));
    repo.done(run, "first");
    repo.write({ "README.md": "changed\n" }).done(run, "asks", "--changed", "README.md");
    repo.done(run, "fails");
    repo.tgp("skip", run, "waved", "--override", "--reason", "Not needed.");
    await shows('[data-task="waved"]', "Overridden");
    await shows(".line.failed", "hello");
    await expectAccessible(page);
    await page.getByRole("button", { name: /light and dark/ }).click();
    await expectAccessible(page);
    repo.tgp("fail", run, "gives_up", "--error", "Cannot.");
    await shows(".banner", "Blocked");
    for (const show of [() => card("fails").click(), () => click("Overview"), () => click("Timeline")]) {
      await show();
      await expectAccessible(page);
      await page.getByRole("button", { name: /light and dark/ }).click();
    }
  });

  test("on a phone nothing spills sideways, and a review opens as a sheet that Back closes", async () => {
    const { repo, run, page, click, shows } = await watching(ASKS, PHONE);
    const spills = () =>
      page.evaluate(() =>
        [document.documentElement, ...document.querySelectorAll(".scroller, .panel-body")].some(
          (box) => box.scrollWidth > box.clientWidth,
        ),
      );
    repo.write({ [`${"long".repeat(40)}.txt`]: "x".repeat(500) }).done(run, "build");
    await shows(".banner", "Needs your approval");
    expect(await spills()).toBe(false);
    await click("Review");
    await page.goBack();
    await click("Review");
    await shows(".line.done", "xxx");
    expect(await spills()).toBe(false);
    await expectAccessible(page);
    await click("Approve");
    await shows('[data-task="build"]', "Done");
  });

  test("the panel's tabs and buttons overlap at no width", async () => {
    const { page } = await watching();
    for (const width of [340, 870, 920, 1100, 1400]) {
      await page.setViewportSize({ width, height: 800 });
      if (width === 340) await page.getByRole("button", { name: "Details" }).click();
      const edges = await page
        .locator(".panel-top button:visible")
        .evaluateAll((buttons) =>
          buttons
            .map((button) => button.getBoundingClientRect())
            .flatMap(({ left, right }) => [Math.round(left), Math.round(right)]),
        );
      expect(edges, `${width}`).toEqual(edges.toSorted((a, b) => a - b));
    }
  });

  test("a long run scrolls to its open stage, zooms, and is walked with the keyboard", async () => {
    const tasks = Array.from({ length: 200 }, (_, index) => ({
      [`t${index}`]: index < 150 ? { when: { changed: ["none"] }, gates: [SAID] } : [SAID],
    }));
    const { page, card, click, shows } = await watching(flow(...tasks), {
      permissions: ["clipboard-read", "clipboard-write"],
    });
    const { y } = await card("t150").boundingBox();
    expect(y > 150 && y < 800).toBe(true);
    await page.keyboard.press("j");
    await page.keyboard.press("ArrowDown");
    await shows(".panel .facts", "t152");
    await card("t150").hover();
    await page.keyboard.down("Control");
    await page.mouse.wheel(0, 100);
    await shows(".zoom", "88%");
    await page.keyboard.press("0");
    await page.keyboard.up("Control");
    await shows(".zoom", "100%");
    await click("Copy link");
    await shows("button", "Copied");
    expect(await page.evaluate(() => navigator.clipboard.readText())).toBe(page.url());
  });
});
