// The tests that were seen to fail on the old code and to pass on the new.
import { grouped } from "../../run/maps.ts";
import type { Change } from "../change/change.ts";
import { says } from "../languages/registry.ts";
import type { Observe } from "../observe.ts";
import type { Finding } from "../report.ts";
import {
  besides,
  type Failed,
  filesOf,
  leafOf,
  noResults,
  OF_COPY,
  passes,
  type Result,
  type Results,
  replaced,
  seenIn,
  type Test,
  type Unknown,
  withLostCases,
  withOutcome,
} from "../results.ts";
import { editedTests, isNamed } from "../syntax/index.ts";
import type { Check } from "./check.ts";
import { aboutTest, FAILS, unverified } from "./findings.ts";
import { ALL_PASS, lacksSomething, noProof, showsNoBug } from "./old-code.ts";
import { failsByUnusedImport } from "./unused-imports.ts";

type Failure = Test & { seen: Failed };

const UNKNOWN = "whether it fails on the old code";

export const proof: Check = async (whole, observe) => {
  const change = whole.stage ?? whole;
  if (observe.now.runner === null) return [];
  if (change.files.length === 0) return [noProof("no file has changed")];
  if (change.code.length === 0) {
    const what = change.tests.length > 0 ? "only tests changed" : "no code changed";
    return [noProof(`${what}, so no test can fail on the old code and pass on the new`)];
  }
  const known = new Set(observe.now.files.keys());
  const edited = change.tests.filter(({ to }) => to !== null).map(({ path }) => path);
  const files = edited.length > 0 ? change.affected(change.new, known, edited) : new Set<string>();
  // A proof is most often a test that is new or edited itself. The others run only if there is none among those.
  const fresh = filesOf([...observe.now.tests.values()].filter(({ key }) => !observe.base.tests.has(key)));
  const likely = new Set([...files].filter((file) => edited.includes(file) || fresh.has(file)));
  const spares = [...likely].some((file) => fresh.has(file));
  const isFewer = spares || (likely.size > 0 && likely.size < files.size);
  const first = isFewer ? await proofsIn(likely, change, whole, observe, { spares }) : [];
  return first.some(({ kind }) => kind === "proof") ? first : proofsIn(files, change, whole, observe);
};

/** The tests of these files that passed on the old code, and whose own text is still the same. */
async function untouched(files: ReadonlySet<string>, change: Change, start: Results, now: Results): Promise<Result[]> {
  const touched: Test[] = [];
  for (const [file, tests] of grouped(withOutcome(now, "passed", files), (test) => test.file)) {
    const edit = change.tests.find(({ path }) => path === file);
    const titles = edit ? await editedTests(file, edit.before ?? "", edit.after ?? "") : [];
    const isEdited = (test: Test): boolean => titles?.some((own) => isNamed(own, test.titles)) ?? true;
    touched.push(...tests.filter((test) => !passes(start, test) || isEdited(test)));
  }
  return besides(now, touched);
}

/**
 * `change` is the part of `whole` that needs a proof, and `files` are the test files to run on its old code.
 * With `spares`, their untouched tests may be left out.
 */
async function proofsIn(
  files: ReadonlySet<string>,
  change: Change,
  whole: Change,
  observe: Observe,
  { spares = false } = {},
): Promise<Finding[]> {
  const start = change === whole ? observe.base : await resultsBefore(change, observe, files);
  const spared = spares ? await untouched(files, change, start, observe.now) : [];
  const crossed = files.size > 0 ? await observe.on(change.newTestsOnOldCode, files, spared) : noResults();
  const { now } = observe;
  // A test that the change leaves alone ran on the old code at the start.
  const onOldCode = replaced(start, withLostCases(crossed, withOutcome(now, "passed", files), "did_not_load"));

  const tried = withOutcome(now, "passed").filter(
    (test) => files.has(test.file) || seenIn(start, test).outcome === "failed",
  );
  const failures = tried.flatMap((test): Failure[] => {
    const seen = seenIn(onOldCode, test);
    return seen.outcome === "failed" && seenIn(start, test).outcome !== "flaky" ? [{ ...test, seen }] : [];
  });
  const own = ownFailures(change, failures, start, now);
  const ran = own.filter((test) => !lacksSomething(test, test.seen));
  const importing = filesWithUnusedImport(
    change,
    own.filter((test) => !ran.includes(test)),
  );
  const proved =
    change.proof === "bug" ? ran : own.filter((test) => ran.includes(test) || !importing.includes(test.file));
  const flaky = withOutcome(crossed, "flaky").filter((test) => passes(now, test));
  const findings = [
    ...proved.map((test) => aboutTest("proof", test, `${FAILS[test.seen.how]} on the old code`, test.seen)),
    ...flaky.map((test) =>
      aboutTest("flaky", test, "passed and failed on the old code, and passes on the new", test.seen),
    ),
  ];
  if (proved.length > 0) return findings;

  const unknown = tried.flatMap((test): [string, Unknown][] => {
    const seen = seenIn(onOldCode, test);
    return seen.outcome === "unknown" ? [[test.file, seen]] : [];
  });
  const hangs = failures
    .filter(({ seen }) => seen.how === "timed_out")
    .map(({ file }): [string, Unknown] => [
      file,
      { outcome: "unknown", why: "does not end on the old code, and the runner does not say in which test" },
    ]);
  const isDemanded = change.proof !== "none";
  if (
    isDemanded &&
    failures.length + unknown.length === 0 &&
    tried.length > 0 &&
    !(await observe.runsOwnCode(filesOf(tried)))
  ) {
    const why = OF_COPY.ignoresCode;
    unknown.push(...[...filesOf(tried)].map((file): [string, Unknown] => [file, { outcome: "unknown", why }]));
  }
  const doubts = [
    ...unverified([...unknown, ...hangs], UNKNOWN),
    ...(change.proof === "bug" ? [] : importing.map(unusedImportConcern)),
  ];
  if (doubts.length > 0)
    return [
      ...findings,
      ...doubts.map((doubt) => (isDemanded ? doubt : noProof(`${doubt.item} ${doubt.note}`, doubt.output))),
    ];
  return [...findings, whyNone(own, failures, tried, flaky, crossed)];
}

function whyNone(own: Failure[], failures: Failure[], tried: Test[], flaky: Test[], crossed: Results): Finding {
  if (own.length > 0) return showsNoBug(own);
  if (flaky.length > 0) return noProof("the test that fails on the old code does so only now and then");
  if (failures.length > 0)
    return noProof(
      "the tests that fail on the old code are not new, and fail there only because they do not load",
      failures[0]?.seen.message,
    );
  if (tried.some((test) => test.inline && seenIn(crossed, test).outcome === "absent"))
    return noProof("a new test inside the source belongs to an item that the old code lacks, so it cannot run there");
  if (tried.some((test) => !passes(crossed, test)))
    return noProof("none of the new and changed tests was seen to fail on the old code");
  if (tried.length > 0) return noProof(ALL_PASS);
  if (crossed.files.size > 0) return noProof("none of the new and changed tests passes on the new code");
  return noProof("no test that the command runs is new or changed, and none that failed passes now");
}

/**
 * A file that does not load fails all its tests alike, whatever they check. That is evidence only for a test that is new,
 * and only if its own file is to blame. A hang of a whole file is evidence only if the file has one such test.
 */
function ownFailures(change: Change, failures: Failure[], start: Results, now: Results): Failure[] {
  const moved = new Set(
    withOutcome(start, "passed")
      .filter((test) => !now.tests.has(test.key))
      .map(leafOf),
  );
  const isNew = (test: Test): boolean =>
    !passes(start, test) && seenIn(start, test).outcome !== "unknown" && !moved.has(leafOf(test));
  const isEdited = (test: Test): boolean => change.tests.some(({ path }) => path === test.file);
  const own = failures.filter((test) => {
    const { cause, message } = test.seen;
    if (change.lacksOldPackages && (!isEdited(test) || says("missingPackage", message))) return false;
    if (cause && cause.file !== test.file) return false;
    return (!cause && !lacksSomething(test, test.seen)) || isNew(test);
  });
  const hanging = grouped(
    own.filter(({ seen }) => seen.cause && seen.how !== "did_not_load"),
    ({ file }) => file,
  );
  return own.filter(({ file }) => (hanging.get(file)?.length ?? 0) <= 1);
}

/** The results from where the part that needs a proof began. */
function resultsBefore(stage: Change, observe: Observe, files: ReadonlySet<string>): Promise<Results> {
  const failedOnce = filesOf(withOutcome(observe.base, "failed"));
  const isAdded = (file: string): boolean => stage.files.some(({ path, from }) => path === file && !from);
  const wanted = new Set([...files, ...failedOnce].filter((file) => !isAdded(file)));
  return observe.on(stage.old, wanted).then((found) => ({ ...found, rest: { outcome: "absent" } }));
}

function filesWithUnusedImport(change: Change, failures: Failure[]): string[] {
  const messages = [...new Map(failures.map(({ file, seen }) => [file, seen.message]))];
  const texts = change.textsIn(
    change.new,
    messages.map(([file]) => file),
  );
  return messages
    .filter(([, message], index) => failsByUnusedImport(texts[index] ?? "", message))
    .map(([file]) => file);
}

function unusedImportConcern(file: string): Finding {
  const note = "fails on the old code by an import that it never uses; so it may test nothing that is new";
  return { kind: "unverified", item: file, note, file };
}
