// Finds out how the new tests do on the new code, and the old tests on the old. Every check starts from these two.
import { join } from "node:path";
import { listed } from "../run/text.ts";
import { assertTestsRan, cannotRun } from "./cannot-run.ts";
import { type Change, changeOf } from "./change/change.ts";
import { statsOf } from "./copy/mirror.ts";
import type { Kept } from "./kept.ts";
import { says } from "./languages/registry.ts";
import { Observer } from "./observe.ts";
import type { Request } from "./request.ts";
import {
  ABSENT,
  failsAlike,
  filesOf,
  filesWith,
  filledIn,
  OF_COPY,
  passes,
  passesThisTime,
  type Results,
  type Seen,
  seenIn,
  type Test,
  withOutcome,
} from "./results.ts";
import type { Once } from "./running/once.ts";
import type { Runs } from "./running/runs.ts";

const RETRIES = 2;
const NOT_SOURCE = /(^|\/)(package\.json|CMakeLists\.txt|(GNUm|[Mm])akefile|\.[^/]*)$|\.(toml|cfg|lock)$/;

/** `isMoved` says that files changed during the worktree's run, so that its results are of no one version. */
export async function observeBothSides(
  request: Request,
  runs: Runs,
  kept: Kept,
  worktree: Once,
  isMoved: boolean,
): Promise<Observer> {
  const { suite } = runs;
  let change = await changeOf(request, request.changes, [worktree.results]);
  runs.isTests = change.isTests;
  // The worktree's build output may be of older code. Where the tests read it, only a fresh build tells.
  const isRebuilt =
    suite.preparation.build !== undefined &&
    (suite.prepared.carried.hasOutputs || lacksModules(worktree.results).size > 0);
  const observer = new Observer(
    runs,
    kept,
    change,
    await newSide(runs, change, isMoved || isRebuilt ? undefined : worktree),
  );
  const { controls } = observer;
  const isGreen = observer.now.command.outcome === "passed" && withOutcome(observer.now, "failed").length === 0;
  if (isGreen && !isMoved && !suite.prepared.carried.hasOutputs && isUntouched(request, runs))
    kept.keep(request.tree, runs.place(), worktree.results);

  // The new version keeps the old prose, so a failure in the worktree may be the doing of the new.
  const isSame = change.files.length === 0 || (isGreen && change.old.tree === change.new.tree);
  const base = isSame ? observer.now : await oldSide(observer, runs, kept);
  const added = change.files.flatMap(({ path, from }) => (from ? [] : [[path, ABSENT] as const]));
  observer.base = { ...base, files: new Map([...base.files, ...added]) };

  const unloaded = lacksModules(observer.now);
  if (unloaded.size > 0 && !suite.preparation.build && [...lacksModules(base)].some((file) => unloaded.has(file)))
    await controls.prepareFurther(unloaded, observer.now, { onlyBuilds: true });
  assertTestsRan(request, worktree.ran, observer.now, observer.base);
  if (await controls.failsOnlyInWorktree(observer.base)) throw cannotRun(request, worktree.ran.output);

  const hasMoreTests = change.files.some(
    ({ path, side }) => side !== "tests" && base.files.has(path) && !observer.now.files.has(path),
  );
  if (hasMoreTests) change = await changeOf(request, request.changes, [observer.now, base]);
  if (request.proven !== request.changes) change.stage = await changeOf(request, request.proven, [observer.now, base]);
  if (request.fix) change.fix = await changeOf(request, request.fix, [observer.now, base]);
  [observer.change, runs.isTests] = [change, change.isTests];

  if (isRebuilt) distrustCopyFailures(observer, worktree.results);
  await retryFailures(observer, runs, isMoved || isRebuilt);
  const doubt = await doubtOfOutput(observer, runs, worktree);
  if (doubt && observer.now.command.outcome === "passed")
    controls.now = { ...observer.now, command: { outcome: "unknown", why: doubt } };
  return observer;
}

/** How the linters did on the old code matters only to a step that fails now, or to a changed script that names no tests. */
async function oldSide(observer: Observer, runs: Runs, kept: Kept): Promise<Results> {
  const { change, now } = observer;
  const skipsLinters =
    runs.suite.starts.linters().length > 0 &&
    now.runner !== null &&
    now.command.outcome === "passed" &&
    change.tests.every(({ path }) => now.files.has(path)) &&
    kept.believed(change.old.tree, runs.place(), undefined, now).left === undefined;
  const quick = skipsLinters ? await observer.on({ ...change.old, skipsLinters }, undefined) : undefined;
  return quick?.command.outcome === "passed" ? quick : observer.on(change.old, undefined);
}

/** What the worktree's run did not reach is run in the copy, where the command can be made to go on. */
async function newSide(runs: Runs, change: Change, worktree: Once | undefined): Promise<Results> {
  // No control has shown yet that the runner can do without the command's other steps.
  const what = "the new tests on the new code, in a copy";
  const version = { ...change.new, tree: runs.suite.project.tree, what, needsCommand: true };
  if (!worktree) return runs.reach(version, undefined);
  if (worktree.results.command.outcome !== "unknown") return runs.reach(version, undefined, "", worktree);
  return filledIn(worktree.results, await runs.reach(version, undefined));
}

function lacksModules(results: Results): Set<string> {
  const failures = [
    ...filesWith(results, "failed"),
    ...withOutcome(results, "failed").map(({ file, seen }) => [file, seen] as const),
  ];
  return new Set(failures.filter(([, { message }]) => says("missingModule", message)).map(([file]) => file));
}

/** A file that was changed and changed back while the tests ran has a new time all the same. */
function isUntouched({ repo }: Request, { suite }: Runs): boolean {
  return suite.paths.every(
    (path) => (statsOf(join(repo.root, path))?.ctimeMs ?? Number.POSITIVE_INFINITY) < suite.began + 20,
  );
}

/** A test that passed in the worktree, and fails in the copy on either side, may fail for the copy's own reasons. */
function distrustCopyFailures(observer: Observer, worktree: Results): void {
  const { now, base } = observer;
  const tests = new Map(base.tests);
  for (const test of withOutcome(now, "failed")) {
    if (!passes(worktree, test) || seenIn(base, test).outcome !== "failed") continue;
    const why = OF_COPY.failsRebuilt;
    tests.set(test.key, { ...test, seen: { outcome: "unknown", why, message: test.seen.message } });
  }
  observer.base = { ...base, tests };
}

/** A test that fails now and did not before is flaky if it also passes on the same files. */
async function retryFailures(observer: Observer, runs: Runs, isInCopy: boolean): Promise<void> {
  const { now, base, change, controls } = observer;
  const failing = withOutcome(now, "failed").filter(
    (test) => /assertion|error/.test(test.seen.how) && seenIn(base, test).outcome !== "failed",
  );
  if (failing.length === 0) return;
  const alone = await observer.repeat(
    { ...change.new, tree: runs.suite.project.tree, what: "the failing tests, again" },
    failing,
    RETRIES,
  );
  const [retried = now] = alone;
  if (failing.some((test) => !passesThisTime(retried, test) && !failsAlike(test.seen, seenIn(retried, test))))
    await controls.prepareFurther(filesOf(failing), retried);
  const count = (test: Test): number => alone.filter((results) => passesThisTime(results, test)).length;
  controls.markFlaky(
    failing.filter((test) => count(test) % RETRIES > 0),
    now,
  );
  // One that always passes alone, or fails there in another way, depends on other tests or on something in the worktree.
  const failsOtherwise = (test: Test & { seen: Seen }): boolean =>
    count(test) === 0 && !alone.some((results) => failsAlike(test.seen, seenIn(results, test)));
  let unsure = failing.filter((test) => count(test) === RETRIES || failsOtherwise(test));
  for (let turn = 1; turn <= RETRIES && unsure.length > 0; turn++) {
    const again = isInCopy
      ? await runs.reach(change.new, undefined, `whole ${turn}`)
      : (await runs.inWorktree(turn)).results;
    controls.markFlaky(
      unsure.filter((test) => passesThisTime(again, test)),
      now,
    );
    unsure = unsure.filter((test) => !passesThisTime(again, test));
  }
}

/** Why the tests may have run something other than the new code, if they may have. */
async function doubtOfOutput(observer: Observer, { suite }: Runs, { stale }: Once): Promise<string | undefined> {
  if (stale.length > 0)
    return `imports an installed copy of ${listed(stale, 3)}, not the changed file (install the project with pip install -e .)`;
  if (!suite.preparation.carries || !suite.prepared.carried.hasOutputs) return undefined;
  const changed = observer.change.code.filter(({ path, to }) => to && !NOT_SOURCE.test(path)).map(({ path }) => path);
  if (await observer.runsOwnCode(filesOf(observer.now.tests.values()), changed)) return undefined;
  return "reads build output that may be older than the changed code (name the build in commands.setup)";
}
