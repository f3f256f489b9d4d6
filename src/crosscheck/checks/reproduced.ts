// The test that reproduced a bug must be the one that proves its fix. A fix may correct it, but then a person sees that.
import { listed } from "../../run/text.ts";
import { isConcern, namesOf, settled } from "../report.ts";
import { passes, seenIn, withOutcome } from "../results.ts";
import { isNamed } from "../syntax/declared-tests.ts";
import { loosenedChecks } from "../syntax/review.ts";
import type { Check } from "./check.ts";
import { concernsAbout } from "./findings.ts";
import { versionsIn } from "./syntax.ts";

export const reproduced: Check = async (change, observe, earlier) => {
  const { fix } = change;
  const { now, base } = observe;
  if (!fix || fix.tests.length === 0 || fix.old.tree === change.old.tree || now.runner === null) return [];
  const paths = fix.tests.filter(({ from }) => from !== null).map(({ path }) => path);
  const known = new Set(
    [...now.files.keys(), ...paths.filter(change.isTests)].filter(
      (file) => !fix.files.some(({ path, from }) => path === file && !from),
    ),
  );
  const files = paths.length > 0 ? fix.affected(fix.old, known, paths) : new Set<string>();
  if (files.size === 0) return [];

  const raised = new Set(earlier.filter(isConcern).flatMap(({ tests = [] }) => tests.map(({ key }) => key)));
  const reproducing = withOutcome(await observe.on(fix.old, files), "failed").filter(
    (test) => seenIn(base, test).outcome !== "failed" && !raised.has(test.key),
  );
  if (reproducing.length === 0) return [];
  const crossed = await observe.on(fix.oldTestsOnNewCode, files);
  const weakened = (await loosenedChecks(versionsIn(fix))).flatMap(({ about = [] }) => about);
  const proofs = namesOf({ findings: settled([...earlier]) }, "proof");
  const stillFailing = reproducing.filter(
    (test) => !passes(crossed, test) && now.tests.get(test.key)?.seen.outcome !== "failed",
  );
  const replaced = reproducing.filter(
    (test) =>
      passes(crossed, test) && weakened.some(({ file, titles }) => file === test.file && isNamed(titles, test.titles)),
  );
  const instead = proofs.length > 0 ? `. In its place: ${listed(proofs, 3)}` : "";
  return [
    ...concernsAbout(
      "test_changed",
      stillFailing,
      () => `reproduced the bug, and in that form still fails on the fix${instead}`,
    ),
    ...concernsAbout("test_changed", replaced, () => `reproduced the bug, and was then changed or removed${instead}`),
  ];
};
