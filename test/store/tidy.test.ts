import { expect, test, vi } from "vitest";
import { flow, SAID } from "../support/flows.ts";
import { sandbox } from "../support/sandbox.ts";

// So many events that git is always asked, and that each start leaves a pack.
const wide = flow(Object.fromEntries(Array.from({ length: 160 }, (_, lane) => [`t${lane}`, [SAID]])));

test("appends let git pack, by the user's own settings", async () => {
  const repo = sandbox().repo();
  const packs = () => Number(/^packs: (\d+)/m.exec(repo.git("count-objects", "-v"))[1]);
  repo.git("config", "gc.autoPackLimit", "1");
  repo.git("config", "maintenance.strategy", "gc");
  repo.git("config", "maintenance.auto", "false");
  const runs = [repo.start(wide), repo.start(wide)];
  expect(packs()).toBe(2);

  repo.git("config", "maintenance.auto", "true");
  runs.push(repo.start(wide));
  await vi.waitFor(() => expect([packs(), repo.has(".git/gc.pid")]).toEqual([1, false]), { timeout: 60_000 });
  expect(runs.map((run) => repo.events(run).length)).toEqual([162, 162, 162]);
});
