// What `--rerun` gives a `tests` gate, and makes of its concerns. The old code comes from git, never from what a run recorded.

import type { ChangeEvidence } from "../gates/gate.ts";
import { diffTrees } from "../git/diff.ts";
import { emptyTree } from "../git/objects.ts";
import type { Repository } from "../git/repository.ts";
import { fromWorkdir, isInScope } from "../run/change.ts";
import { acceptedSoFar, isAmong } from "../run/concerns.ts";
import type { Concern, TestSummary } from "../run/events.ts";
import { reasonsIn } from "../run/rules/change-review.ts";
import { listed } from "../run/text.ts";
import type { Gate } from "../run/workflow.ts";
import type { Candidate } from "./cover/candidate.ts";
import type { Range } from "./range.ts";
import type { Problem } from "./report/report.ts";

/** The forge's test merge already holds the trunk's later work, so it is measured from its first parent. */
export function baseOfCheckout(repo: Repository, head: string, mergeBase: string): string {
  // A shallow clone hides a commit's parents from every other command.
  const [, first, second] = /^parent (\w+)\nparent (\w+)$/m.exec(repo.text(["cat-file", "commit", "HEAD"])) ?? [];
  return first && second === head ? first : mergeBase;
}

/**
 * The edits of all runs that cross-check their tests, taken together: a later run may have built on an earlier one's,
 * and one run could weaken the test that the next breaks. `folder` takes the objects that the cross-check writes.
 */
export function changeOfCheckout(
  repo: Repository,
  range: Range,
  runs: Candidate[],
  scope: string,
  folder: string,
): ChangeEvidence {
  const [head = "", tree = ""] = repo.text(["rev-parse", "HEAD", "HEAD^{tree}"]).split("\n");
  const base = range.mergeBase && baseOfCheckout(repo, range.head, range.mergeBase);
  const own = new Set(
    runs
      .filter(checksTests)
      .flatMap(({ edits }) => [...(edits ?? [])].flatMap(([path, edit]) => (edit.own ? path : []))),
  );
  const run = diffTrees(repo, base ?? emptyTree(tree), tree)
    .filter(({ path }) => own.has(path) && isInScope(scope, path))
    .map(({ path, from, to }) => ({ path: fromWorkdir(scope, path), from, to, base: from }));
  const seen = { own: run, stage: run, run, pooled: [], changedBy: () => undefined };
  return { repo: repo.withObjectFolder(folder), scope, tree, head, base, openingHead: base, ...seen };
}

/** A bug may be in code that an earlier run of this change added. Its test then cannot load at the base, so that is accepted. */
export function asRerun(gate: Gate, runs: Candidate[]): Gate {
  const isPart = runs.length > 1 || gate.config.since === "stage";
  return gate.type === "tests" && gate.config.proof === "bug" && isPart
    ? { ...gate, config: { ...gate.config, proof: "feature" } }
    : gate;
}

export function unacceptedAmong(concerns: Concern[], runs: Candidate[]): Concern[] {
  const accepted = runs.flatMap(({ state }) => acceptedSoFar({ ...state, accepted_before: [] }));
  return concerns.filter((concern) => !isAmong(accepted, concern));
}

export function concernsRaised(runId: string, open: Concern[], output: string | undefined): Problem {
  const hint = open.every(({ kind }) => kind === "unverified")
    ? "Give the job what the tests need, or merge a commands.setup that makes a copy of the project ready."
    : `Undo it, or have a person accept it in one run of the whole change: tgp start change --base <the trunk>`;
  const items = listed(
    open.map(({ item, note }) => `${item} (${note})`),
    3,
  );
  const message = `The cross-check of run ${runId} raises concerns here that no person accepted: ${items}.`;
  return { code: "RERUN_FAILED", message, hint, run_id: runId, output };
}

/**
 * A run that asked nobody rests on its own record of what the tests covered. Which statements there was time for, and
 * which tests count as old, may honestly differ here, so those reasons are left out.
 */
export function approvalLacking(tests: TestSummary | undefined, run: Candidate, runs: Candidate[]): Problem[] {
  if (!tests || runs.some(({ record }) => record.rulings.length > 0)) return [];
  const { noticed = 0, untested = 0, not_tried = 0 } = tests.statements ?? {};
  const statements = { noticed: noticed + not_tried, by_old_tests: noticed + not_tried, untested, not_tried: 0 };
  const reasons = reasonsIn({ ...tests, statements })
    .filter(([when]) => runs.every(({ state }) => state.config.ask_when?.includes(when)))
    .map(([, text]) => text);
  if (reasons.length === 0) return [];
  const message = `Run ${run.id} asked nobody, but here its change needs a person. ${reasons.join(". ")}.`;
  return [
    {
      code: "APPROVAL_MISSING",
      message,
      hint: "A person can vouch for the branch's change: tgp signoff",
      run_id: run.id,
    },
  ];
}

function checksTests({ state }: Candidate): boolean {
  return state.workflow.stages.some(({ tasks }) =>
    tasks.some(({ gates }) => gates.some(({ type }) => type === "tests")),
  );
}
