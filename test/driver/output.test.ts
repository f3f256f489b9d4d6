import { Readable } from "node:stream";
import { text } from "node:stream/consumers";
import { expect, test } from "vitest";
import { withoutEndlessLines } from "../../src/driver/agents/one-shot.ts";
import { LIMITS } from "../../src/run/limits.ts";

const CHUNK = 65_536;
const passedOn = (chunks: string[]) => text(Readable.from(chunks).pipe(withoutEndlessLines()));

test("a line that an agent never ends is cut, and the lines around it arrive whole", async () => {
  const flood = Array(Math.ceil((10 * LIMITS.reportBytes) / CHUNK)).fill("x".repeat(CHUNK));
  const [before, long, after] = (await passedOn(["bef", "ore\n", ...flood, "x\naft", "er\n"])).split("\n");
  expect([before, after]).toEqual(["before", "after"]);
  expect(long.length).toBeLessThanOrEqual(4 * LIMITS.reportBytes + CHUNK);
});

test("any number of ordinary lines arrive whole", async () => {
  const lines = Array(Math.ceil((10 * LIMITS.reportBytes) / CHUNK)).fill(`${"x".repeat(CHUNK)}\n`);
  expect((await passedOn(lines)).length).toBe(lines.length * (CHUNK + 1));
});
