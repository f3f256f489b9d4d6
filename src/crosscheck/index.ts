// Crosses the old and new tests with the old and new code. docs/tests.md gives the rules.
import { observeBothSides } from "./both-sides.ts";
import { cannotRun, whyNoTestRan } from "./cannot-run.ts";
import { type Change, changeOf, readWhileWaiting } from "./change/change.ts";
import type { Check } from "./checks/check.ts";
import { bounded } from "./checks/findings.ts";
import { noProof } from "./checks/old-code.ts";
import { CHECKS } from "./checks/registry.ts";
import { reproduction } from "./checks/reproduction.ts";
import { notRun } from "./checks/unseen.ts";
import { PreparationChanged } from "./controls.ts";
import { Kept } from "./kept.ts";
import { Observer } from "./observe.ts";
import { notePassedAlone, withoutFalseExcuses } from "./passed-alone.ts";
import { type Finding, ofKind, type Report, settled, withLines } from "./report.ts";
import type { Project, Request } from "./request.ts";
import { COMMAND, filesWith, NOT_RUN, type Results, withOutcome } from "./results.ts";
import type { Ran } from "./running/execute.ts";
import { Runs } from "./running/runs.ts";
import { Suite } from "./running/suite.ts";
import { sameProgram } from "./syntax/index.ts";

export { Copy } from "./copy/copy.ts";
export { ownPython } from "./copy/python.ts";
export { type Finding, isConcern, namesOf, ofKind, type Report } from "./report.ts";
export type { Project, Request, TestSettings } from "./request.ts";
export { filesWith, functionOf, type How, nameOf, type Results, withOutcome } from "./results.ts";
export type { Ran } from "./running/execute.ts";
export { statementsIn } from "./summary.ts";

/** Throws TESTS_CANNOT_RUN where no test runs on either side. */
export function crossCheck(request: Request): Promise<Report> {
  return withRuns(request, request.changes, async (runs, kept) =>
    withoutFalseExcuses(request, await judge(request, runs, kept, CHECKS)),
  );
}

/** Its proofs are the new tests that fail on the old code. The new code is run only where the answer is in doubt. */
export function checkReproduction(given: Request): Promise<Report> {
  const request = { ...given, changes: given.proven };
  if (request.changes.length === 0) return Promise.resolve({ ...NOTHING, findings: [noProof("no file has changed")] });
  return withRuns(request, request.changes, async (runs, kept) => {
    const first = await changeOf(request, request.changes, []);
    runs.isTests = first.isTests;
    const observer = new Observer(runs, kept, first, undefined);
    if (!runs.suite.prepared.carried.hasOutputs) {
      observer.base = await observer.on(first.old, undefined);
      observer.change = await changeOf(request, request.changes, [observer.base]);
      const report = await reportOf(observer, [reproduction]);
      const { base } = observer;
      const hasRun = base.runner === null ? base.command.outcome === "passed" : withOutcome(base, "passed").length > 0;
      const isPlain = hasRun && filesWith(base, "failed").length === 0;
      const isShown =
        ofKind(report, "proof").some(({ how }) => how !== "error") || runs.suite.furtherPreparations().length === 0;
      if (isPlain && isShown && !ofKind(report, "unverified").length) return report;
    }
    return judge(request, runs, kept, [reproduction]);
  });
}

/** Runs the tests once in the worktree, and throws TESTS_CANNOT_RUN if none of them could run. */
export function checkTestsRun(project: Project): Promise<Results> {
  return withRuns(project, [], async (runs) => {
    const { results, ran } = await runs.inWorktree();
    const why = whyNoTestRan(results, ran);
    if (why !== undefined) throw cannotRun(project, why);
    notePassedAlone(project, results);
    return results;
  });
}

/** Runs a command once in a copy of the worktree, so that it can change nothing of the user's. */
export function tryInCopy(project: Project): Promise<{ ran: Ran; results: Results; edited: string[] }> {
  return withRuns(project, [], async ({ suite }) => {
    suite.preparation = { starts: "command", carries: true };
    const limits = { totalMs: project.command.timeoutS * 1000, silentMs: undefined };
    const once = await suite.inCopy({ what: project.command.run, tree: project.tree, files: undefined, limits });
    return { ...once, edited: suite.prepared.copy.edited() };
  });
}

const NOTHING: Report = { runner: null, passed: 0, findings: [], testFiles: [], notRun: [], code: "unchanged" };

/** By the signal of the call that made it. A gate looks a second time at once, where its run builds on a branch. */
const lastSuites = new WeakMap<AbortSignal, Suite>();

async function withRuns<Result>(
  project: Project & Pick<Request, "afresh" | "concernsOnly">,
  changes: Request["changes"],
  use: (runs: Runs, kept: Kept) => Promise<Result>,
): Promise<Result> {
  const last = lastSuites.get(project.signal);
  const isSame = last?.project.tree === project.tree && last.project.command.run === project.command.run;
  const suite = new Suite(
    project,
    changes.map(({ path }) => path),
  );
  lastSuites.set(project.signal, suite);
  try {
    return await use(new Runs(suite, project.concernsOnly && isSame ? last : undefined), new Kept(project));
  } finally {
    await suite.close();
  }
}

async function judge(request: Request, runs: Runs, kept: Kept, checks: readonly Check[]): Promise<Report> {
  const [worktree] = await Promise.all([runs.inWorktree(), readWhileWaiting(request)]);
  const { ran, results } = worktree;
  if (ran.ending === "stopped" && checks === CHECKS)
    return { ...NOTHING, runner: results.runner, code: "changed", findings: timedOut(ran, results) };
  const isMoved = request.isUnmoved?.() === false;
  for (;;) {
    try {
      return { ...(await reportOf(await observeBothSides(request, runs, kept, worktree, isMoved), checks)), isMoved };
    } catch (error) {
      if (!(error instanceof PreparationChanged)) throw error;
    }
  }
}

async function reportOf(observer: Observer, checks: readonly Check[]): Promise<Report> {
  const { change } = observer;
  const findings: Finding[] = [];
  for (const check of checks) for (const finding of await check(change, observer, findings)) findings.push(finding);
  const { now, base } = observer;
  return {
    runner: now.runner ?? base.runner,
    // A reproduction may not have run the new code.
    passed: withOutcome(now.command === NOT_RUN ? base : now, "passed").length,
    findings: await withLines(bounded(settled(findings)), change),
    testFiles: change.tests.map(({ path }) => path),
    notRun: now.runner === null ? [] : notRun(change, now, base),
    code: (await changesCode(change)) ? "changed" : "unchanged",
  };
}

async function changesCode({ files, code }: Change): Promise<boolean> {
  if (files.some(({ side }) => side === "packages")) return true;
  for (const { path, from, to, before, after } of code)
    if (
      before === undefined ||
      after === undefined ||
      from?.mode !== to?.mode ||
      !(await sameProgram(path, before, after))
    )
      return true;
  return false;
}

function timedOut({ note, output }: Ran, results: Results): Finding[] {
  const [test] = withOutcome(results, "failed").filter(({ seen }) => seen.how === "timed_out");
  const where = test ? ` in ${test.file} > ${test.titles.join(" > ")}` : "";
  return [
    {
      kind: "broken",
      item: `${COMMAND} (${note})`,
      note: `does not end${where}`,
      file: test?.file,
      how: "timed_out",
      output,
    },
  ];
}
