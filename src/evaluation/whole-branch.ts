// A run answers for its whole branch. Otherwise one run could weaken a test, and the next break the code under it.
import type { ChangeEvidence, Evidence } from "../gates/gate.ts";
import { fromWorkdir, latestEntries, sameEntry } from "../run/change.ts";
import { brokenConcern, isAmong } from "../run/concerns.ts";
import type { Concern, Mark } from "../run/events.ts";
import { markAt, type RunState } from "../run/state.ts";
import type { Gate } from "../run/workflow.ts";

/**
 * Adds to the evidence of a `tests` gate what the same cross-check raises when it starts from the base, and no person
 * has accepted. The run's own cross-check stays, since only that sees what it did to the branch's newer tests.
 */
export async function withWholeBranch(
  state: RunState,
  { gate, mark, change }: { gate: Gate; mark: Mark; change: ChangeEvidence },
  own: Evidence,
  check: (gate: Gate, change: ChangeEvidence) => Promise<Evidence>,
): Promise<Evidence> {
  // An earlier format did not store what had been accepted before the run.
  const buildsOnBranch = state.format > 2 && markAt(state.marks, 0).carried.length > 0;
  if (!buildsOnBranch || !own.tests || gate.config.expect === "fail") return own;

  const run = [...latestEntries([...state.marks, mark]).values()]
    .filter(({ to, base }) => !sameEntry(to, base))
    .map(({ path, to, base }) => ({ path: fromWorkdir(state.scope, path), from: base, to, base }));
  // The earlier work has merged since.
  if (change.run.length === run.length && change.run.every(({ from, base }) => sameEntry(from, base))) return own;
  const { proof, since, ...config } = gate.config;
  const { repo, scope, tree, head, base, changedBy } = change;
  const whole = { repo, scope, tree, head, base, changedBy, openingHead: base, pooled: [], own: run, stage: run, run };
  const { concerns = [], tests, checks, output } = await check({ ...gate, config }, whole);
  // A cross-check that could not be made has judged nothing.
  if (!tests) return { ...own, checks: [...own.checks, ...checks], output: output ?? own.output };

  const broken = tests.broken.filter((name) => !own.tests?.broken.includes(name)).map(brokenConcern);
  const known = (own.concerns ?? []).map(({ kind, item }) => ({ kind, item }));
  const isNew = (concern: Concern): boolean => !isAmong([...known, ...state.accepted_before], concern);
  const raised = [...concerns, ...broken].filter(isNew);
  if (raised.length === 0) return own;
  const outputs = [own.output, output].filter(Boolean);
  return { ...own, concerns: [...(own.concerns ?? []), ...raised], output: outputs.join("\n\n") || undefined };
}
