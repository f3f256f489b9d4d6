// The page in Chromium, as its tests drive it.
import axe from "axe-core";
import { afterAll, beforeAll, expect, onTestFinished } from "vitest";
import { launchBrowser, serving } from "./canvas.ts";
import { flow, SAID } from "./flows.ts";
import { sandbox } from "./sandbox.ts";

export const ASKS = flow(
  { build: [SAID, { type: "manual", prompt: "Fit to merge?" }] },
  { docs: [SAID], notes: [SAID] },
  { ship: [SAID] },
);

export const PHONE = { viewport: { width: 390, height: 844 } };

/** One browser for the tests of the `describe` that calls this. */
export function inBrowser() {
  let browser: Awaited<ReturnType<typeof launchBrowser>>;
  beforeAll(async () => {
    browser = await launchBrowser();
  });
  afterAll(() => browser?.close());

  /** Any script error, alert, breach of the content policy or request to another address fails the test. */
  async function visit(url: string, options = {}) {
    const context = await browser.newContext({
      viewport: { width: 1400, height: 900 },
      reducedMotion: "reduce",
      ...options,
    });
    context.setDefaultTimeout(60_000);
    const page = await context.newPage();
    const faults = [];
    page.on("pageerror", (error) => faults.push(error.message));
    page.on("dialog", (dialog) => faults.push("an alert") && dialog.dismiss());
    page.on("console", (message) => message.text().includes("Content Security Policy") && faults.push(message.text()));
    page.on(
      "request",
      (request) => new URL(request.url()).origin === new URL(url).origin || faults.push(request.url()),
    );
    onTestFinished(async () => {
      await context.close();
      expect(faults).toEqual([]);
    });
    await page.goto(url);
    const button = (name) => page.getByRole("button", { name, exact: true });
    return {
      page,
      button,
      click: (name) => button(name).click(),
      card: (id) => page.locator(`[data-task="${id}"]`),
      shows: (selector, text) => page.locator(selector).filter({ hasText: text }).first().waitFor(),
      /** Brings every line of the diff to the screen, as a reader does. */
      async read() {
        await page.locator(".line").first().waitFor();
        for (const line of await page.locator(".line").all()) await line.click();
      },
    };
  }

  async function watching(workflow: object = ASKS, options = {}, files?: Record<string, string>) {
    const repo = sandbox().repo(files);
    const run = repo.start(workflow);
    const canvas = await serving(repo);
    const visitor = await visit(canvas.link(`/r/${run}`), options);
    await visitor.shows(".link", "Live");
    return { repo, run, canvas, ...visitor };
  }

  return { visit, watching };
}

export async function expectAccessible(page) {
  await page.evaluate(axe.source);
  const { violations } = await page.evaluate("axe.run()");
  const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
  expect(
    serious.flatMap(({ id, nodes }) => nodes.map(({ html, failureSummary }) => `${id}: ${html} ${failureSummary}`)),
  ).toEqual([]);
}
