import { statSync, utimesSync } from "node:fs";
import { expect, test } from "vitest";
import { keepTouching } from "../../src/system/background.ts";
import { sandbox } from "../support/sandbox.ts";

test("a job's heartbeat goes on while its own thread is blocked", async () => {
  const file = sandbox().repo({ "it's a pid": "1" }).path("it's a pid");
  utimesSync(file, 1, 1);
  await keepTouching(file);
  for (let waits = 0; waits < 300 && statSync(file).mtimeMs === 1000; waits++)
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 50);
  expect(statSync(file).mtimeMs).toBeGreaterThan(1000);
});
