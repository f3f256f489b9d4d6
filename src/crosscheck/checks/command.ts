// The command apart from its named tests: its other steps, and where no runner that tgp knows reported, all of it.
import { failureIn } from "../../system/excerpt.ts";
import { isImported, isLoadedUnasked } from "../change/affected.ts";
import type { Change } from "../change/change.ts";
import { importName } from "../change/mentions.ts";
import { declaresTests } from "../change/sides.ts";
import { isSource, placesIn } from "../languages/registry.ts";
import type { Observe } from "../observe.ts";
import type { Finding } from "../report.ts";
import { COMMAND, type Failed, messageOf, type Seen } from "../results.ts";
import type { Check } from "./check.ts";
import { FAILS } from "./findings.ts";
import { linesOnlyIn, share } from "./lines.ts";
import { ALL_PASS, failedToLoad, noProof, showsNoBug } from "./old-code.ts";

/** As many as a terminal shows of a finding. The log has the rest. */
const SHOWN_LINES = 12;

const about = (kind: string, note: string, seen: Seen): Finding => ({
  ...{ kind, item: COMMAND, note, output: failureIn(messageOf(seen) ?? "", SHOWN_LINES) || undefined },
  how: seen.outcome === "failed" ? seen.how : undefined,
});

export const command: Check = async (change, observe, earlier) => {
  const { now, base } = observe;
  const isBroken = earlier.some(({ kind }) => kind === "broken");
  if (now.command.outcome === "unknown")
    return isBroken
      ? []
      : [about("unverified", `${now.command.why}; so it is not known whether all of it passes`, now.command)];
  if (now.command.outcome === "failed") {
    // A step that comes after a broken test, such as a check of coverage, may fail for that test.
    if (isBroken && now.runner !== null) return [];
    if (base.command.outcome === "failed" && now.command.how !== "timed_out")
      return [
        about(
          "unverified",
          "fails on the old code too, and names no failing test; so a new failure would not show",
          now.command,
        ),
      ];
    const again = await observe.again();
    if (again.outcome !== "passed")
      return [
        {
          ...about("broken", now.command.how === "timed_out" ? "does not end" : "fails", now.command),
          ...placeOf(change, now.command),
        },
      ];
    return [about("flaky", "passed and failed on the new code", now.command), ...(await byExitCode(change, observe))];
  }
  return byExitCode(change, observe);
};

async function byExitCode(change: Change, observe: Observe): Promise<Finding[]> {
  const { now, base } = observe;
  const isBlind = now.runner === null;
  const unnamed = isBlind ? change.tests : unreportedScripts(change, observe);
  const findings = base.tests.size === 0 && isBlind ? unseenEdits(change, base.command.outcome === "passed") : [];
  if (unnamed.some(({ from }) => from) && change.code.length > 0 && base.command.outcome !== "failed") {
    const { command: seen } = await observe.on(change.oldTestsOnNewCode, undefined);
    const place = isBlind ? {} : { item: unnamed.map(({ path }) => path).join(", "), file: unnamed[0]?.path };
    if (seen.outcome === "failed")
      findings.push({
        ...about("test_changed", "passed before, and with the old tests fails on the new code", seen),
        ...place,
      });
    if (seen.outcome === "unknown")
      findings.push(
        about("unverified", `${seen.why}; so it is not known whether its old tests pass on the new code`, seen),
      );
  }
  if (!isBlind) return findings;
  const proof = await proofByExitCode(change.stage ?? change, observe);
  const isChanged = findings.some(({ kind }) => kind === "test_changed");
  return [...findings, ...proof.filter(({ kind }) => !(isChanged && kind === "proof"))];
}

/** The command must pass at the base. Otherwise a mended lint error would count as a proof. */
async function proofByExitCode(change: Change, observe: Observe): Promise<Finding[]> {
  const { base } = observe;
  const isDemanded = change.proof !== "none";
  const doubt = (note: string, seen: Seen): Finding =>
    isDemanded
      ? about("unverified", `${note}; so it is not known whether a test fails on the old code`, seen)
      : noProof(`${COMMAND} ${note}`);
  const edited = change.tests.filter(({ to }) => to !== null);
  if (base.command.outcome === "unknown")
    return [about("unverified", `${base.command.why}; so it is not known what the change does to it`, base.command)];
  if (change.code.length === 0)
    return [noProof("no code changed, so no test can fail on the old code and pass on the new")];
  if (base.command.outcome === "failed")
    return [
      noProof(
        `${COMMAND} failed before the change, and its exit code does not say whether a test was the cause`,
        base.command.message,
      ),
    ];
  if (edited.length === 0) return [noProof("no test is new or changed")];
  const { command: seen } = await observe.on(change.newTestsOnOldCode, undefined);
  if (seen.outcome === "unknown") return [doubt(seen.why, seen)];
  if (seen.outcome === "failed") {
    const isUnloaded = failedToLoad(seen);
    if (isUnloaded && change.proof === "bug") return [showsNoBug([{ file: edited[0]?.path ?? "", seen }])];
    return [
      about("proof", `${isUnloaded ? FAILS.did_not_load : "fails"} on the old code`, {
        ...seen,
        how: isUnloaded ? "did_not_load" : seen.how,
      }),
    ];
  }
  // Nothing has shown yet that the command runs the changed tests at all.
  const edits = new Map(
    edited
      .filter(({ path }) => isSource(path))
      .map(({ path }) => [path, ")( tgp broke this file in a copy, as a control\n"]),
  );
  const broken =
    edits.size > 0
      ? await observe.trial({
          version: change.new,
          what: "tests that were ruined on purpose, to see that the command runs them",
          edits,
          files: undefined,
        })
      : undefined;
  if (broken?.command.outcome !== "passed") return [noProof(ALL_PASS)];
  const notRun = [...edits.keys()].map((file) => ({ kind: "unverified", item: file, note: NOT_RUN, file }));
  return [...notRun, noProof(`${COMMAND} does not run the changed tests`)];
}

export const NOT_RUN =
  "has changed, and the test command gave no result for it; so it is not known whether its tests pass";

/** Changed programs on the tests' side that no runner reported and no reported test names, such as tests of types. */
function unreportedScripts(change: Change, { now, base }: Observe): Change["tests"] {
  const scripts = change.tests.filter(
    ({ path, side, before }) =>
      side === "tests" &&
      isImported(path) &&
      !now.files.has(path) &&
      !base.files.has(path) &&
      !declaresTests(path, before) &&
      !/\.(go|java|py)$/.test(path),
  );
  const texts = scripts.length > 0 ? change.textsIn(change.old, [...base.files.keys()]) : [];
  const names = (path: string): string[] => [importName(path), ...path.split("/").slice(1, -1)];
  return scripts.filter(({ path }) => !texts.some((text) => names(path).some((name) => text?.includes(`/${name}`))));
}

/** Without names, only the files show that tests were taken away. */
function unseenEdits({ tests }: Change, hadTests: boolean): Finding[] {
  const added = new Set(tests.flatMap(({ before = "", after = "" }) => [...linesOnlyIn(after, before)]));
  return tests.flatMap(({ path, side, from, to, before = "", after = "" }): Finding[] => {
    const finding = (kind: string, what: string): Finding[] => [
      {
        kind,
        item: path,
        note: `${what}, and with only an exit code it is not known which tests still run`,
        file: path,
      },
    ];
    const isSetting = isLoadedUnasked(path) || (side !== "tests" && !isSource(path));
    if (to && isSetting && (hadTests || from)) return finding("unverified", "changes how the tests run");
    const [lost, gained] = [linesOnlyIn(before, after), linesOnlyIn(after, before)];
    return lost.size <= gained.size || share(lost, added) >= 0.5
      ? []
      : finding("test_removed", to ? "has lost lines" : "is deleted");
  });
}

/** The first changed file that a compiler blames. */
function placeOf({ files }: Change, { message }: Failed): Pick<Finding, "file" | "line"> {
  return placesIn(message).find(({ file }) => files.some(({ path }) => path === file)) ?? {};
}
