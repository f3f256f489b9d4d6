import { expect, test } from "vitest";
import { Excerpt } from "../../src/system/excerpt.ts";

function excerptOf(output: string, chunk = 65_536): string {
  const excerpt = new Excerpt();
  const bytes = Buffer.from(output);
  for (let at = 0; at < bytes.length; at += chunk) excerpt.write(bytes.subarray(at, at + chunk));
  return excerpt.text();
}

const chatter = "ok 1 - handles an error and a failure well\n".repeat(3000);

test.each([
  ["jest", "  \x1b[1m● cart › sums\x1b[22m"],
  ["vitest", "\x1b[41m FAIL \x1b[49m test/cart.test.ts > sums"],
  ["node:test", "    not ok 7 - sums"],
  ["pytest", "____________ test_sums ____________"],
  ["go", "--- FAIL: TestSums (0.00s)"],
  ["cargo", "thread 'sums' panicked at src/lib.rs:4:9:"],
  ["rustc", "error[E0425]: cannot find function `sums`"],
  ["tsc", "src/a.ts(1,7): error TS2304: Cannot find name 'sums'."],
  ["eslint", "  3:7  error  'sums' is never used  no-unused-vars"],
])("a failure of %s is found in the middle of long output", (_tool, line) => {
  const text = excerptOf(`${chatter}${line}\n  wanted 3, got 4\n${chatter}the end`);
  expect(text).toMatch(/^\[2998 lines left out\]\n[\s\S]*sums.*\n {2}wanted 3, got 4\n[\s\S]*left out[\s\S]*the end$/i);
  expect(text).not.toContain("\\u001b");
  expect(text.length).toBeLessThan(5000);
});

test("short output comes whole and once, however it is cut into chunks", () => {
  expect(excerptOf("a\r\nError: é\n10%\r100%\n\x07b", 1)).toBe("a\nError: é\n100%\n\\u0007b");
});

test("frames of the runtime and of libraries are left out", () => {
  const frames = ["at f (/app/a.js:1:2)", "at Test.run (node:internal/test:3:4)", "at /app/node_modules/x/y.js:5:6"];
  expect(excerptOf(frames.join("\n"))).toBe(frames[0]);
});

test("endless failures, and a line without end, stay small", () => {
  const many = excerptOf(`${"Error: again\n".repeat(50_000)}50000 failed`);
  expect(many).toMatch(/50000 failed$/);
  expect(many.length).toBeLessThan(5000);
  expect(excerptOf("x ".repeat(2_000_000))).toHaveLength(300);
});
