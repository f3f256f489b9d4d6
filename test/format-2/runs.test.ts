// Runs as the release that brought format 2 stored them.
import { expect, test } from "vitest";
import { NO_SSH_KEYGEN } from "../support/keys.ts";
import { verified } from "../support/project.ts";
import { stored } from "../support/stored-runs.ts";

const OPEN = {
  "open/signoff": "awaiting_approval",
  "open/concern": "awaiting_approval",
  "open/quorum": "awaiting_approval",
  "open/blocked": "blocked",
  dropped: "aborted",
};

test.each([
  ["bundled-workflows", 17],
  ["own-workflows", 16],
  ["signed", 3],
])("every run of %s opens, whole", (bundle, count) => {
  const { repo, runs, warnings } = stored(`format-2/${bundle}`);
  expect([runs.length, warnings]).toEqual([count, undefined]);
  const types = (events) => events.map(({ type }) => type);
  for (const { title, state, run_id } of runs) {
    expect(state, title).toBe(OPEN[title] ?? (title.startsWith("open/") ? "work" : "done"));
    expect(types(repo.tgp("log", run_id).json.events), title).toEqual(types(repo.events(run_id)));
  }
});

test.skipIf(NO_SSH_KEYGEN)("signatures over concerns and over an override's gates still hold", () => {
  const { repo, id } = stored("format-2/signed");
  for (const [branch, run] of Object.entries(id)) {
    repo.git("switch", "-q", branch);
    expect(verified(repo).runs).toMatchObject([{ run_id: run, approvals: [{ signer: "person@example.com" }] }]);
  }
});

test("a driven run keeps what its agent spent", () => {
  const { repo, id } = stored("format-2/signed");
  const spent = repo.tgp("log", id["finished/driven"]).json.events.flatMap(({ spend }) => spend ?? []);
  expect(spent.map(({ agent, cost_usd }) => [agent, cost_usd])).toEqual(Array(4).fill(["claude", 0.25]));
});
