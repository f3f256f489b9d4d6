import { describe, expect, test } from "vitest";
import { expectAccessible, inBrowser } from "../support/browser.ts";
import { BROWSER, serving } from "../support/canvas.ts";
import { finish, recordTeam } from "../support/record.ts";
import { lacks } from "../support/tools.ts";

const MARKUP = "<img src=x onerror=alert(1)>";

describe.skipIf(lacks(BROWSER))("the statistics in Chromium", () => {
  const { visit } = inBrowser();

  test.each([
    { colorScheme: "light", viewport: { width: 1400, height: 900 } },
    { colorScheme: "dark", viewport: { width: 390, height: 844 } },
  ])("are drawn to scale, keep a filter in the address, and lead to an archived run: $colorScheme", async (options) => {
    const { ours } = recordTeam();
    finish(ours);
    const run = ours.start("flow");
    ours.done(run, "write");
    ours.tgp("skip", run, "write", "--override", "--reason", MARKUP);
    ours.tgp("abort", run);
    ours.tgp("prune", "--older-than", "0d");
    const { page, click, shows } = await visit((await serving(ours)).link(), options);

    await page.getByRole("link", { name: "Statistics" }).click();
    await shows(".totals", "1 done, 1 aborted, 0 open");
    await shows("[aria-label='Gates that fail most'] tbody", "100%");
    const chart = page.getByRole("region", { name: "Tasks that passed at the first try" });
    const [area, column] = await Promise.all(
      ["ol", ".gauge i"].map((part) => chart.locator(part).last().boundingBox()),
    );
    expect(column.height / area.height).toBeCloseTo(0.5, 1);
    expect(await page.locator("main").evaluate((main) => main.scrollWidth - main.clientWidth)).toBe(0);
    await expectAccessible(page);

    await page.getByLabel("Workflow", { exact: true }).selectOption("flow");
    await click("7 days");
    await page.reload();
    await shows(".totals", "0 done, 1 aborted");
    expect(new URL(page.url()).search).toBe("?workflow=flow&since=7d");
    await page.getByRole("link", { name: MARKUP }).click();
    await shows("h1", "Add a greeting");
  });
});
