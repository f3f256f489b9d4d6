import { readdirSync, rmSync, writeFileSync } from "node:fs";
import { expect, test, vi } from "vitest";
import { progressOf } from "../../src/run/views/summary.ts";
import { readCache, writeCache } from "../../src/store/cache.ts";
import { runFolder } from "../../src/store/local.ts";
import { SAID } from "../support/flows.ts";
import { started } from "../support/history.ts";
import { sandbox } from "../support/sandbox.ts";

const plain = (value) => JSON.parse(JSON.stringify(value));

function longRun() {
  const repo = { commonDir: sandbox().dir };
  const run = started({ tasks: Array.from({ length: 140 }, (_, n) => ({ id: `t${n}`, gate: SAID, skippable: true })) });
  for (let n = 0; n < 130; n++) n === 3 ? run.agent("skip", { task: "t3", reason: "no" }) : run.report(`t${n}`);
  writeCache(repo, { tip: "a", state: run.state });
  const older = () => readdirSync(runFolder(repo, "r")).filter((name) => name.startsWith("older-"));
  return { repo, run, older };
}

test("a long run comes back whole, and its older part is neither parsed nor written again without need", () => {
  const { repo, run, older } = longRun();
  const before = older();
  const { state } = readCache(repo, "r");
  const parse = vi.spyOn(JSON, "parse");
  expect(progressOf(state)).toMatchObject({ completed: 130, skipped: 1, total: 140 });
  writeCache(repo, { tip: "b", state: { ...state, title: "new" } });
  expect(parse).not.toHaveBeenCalled();
  parse.mockRestore();
  expect(older()).toEqual(before);
  expect(plain(readCache(repo, "r"))).toEqual(plain({ tip: "b", state: { ...run.state, title: "new" } }));

  const settled = state.settled.with(5, { ...state.settled[5], attempts: 9 });
  writeCache(repo, { tip: "c", state: { ...state, settled } });
  expect(readCache(repo, "r").state.settled[5]).toEqual({ ...plain(run.state.settled[5]), attempts: 9 });
  expect(older()).toHaveLength(1);

  const [file] = older().map((name) => runFolder(repo, "r", name));
  writeFileSync(file, "damaged");
  expect(readCache(repo, "r")).toBeUndefined();
  rmSync(file);
  expect(readCache(repo, "r")).toBeUndefined();
});
