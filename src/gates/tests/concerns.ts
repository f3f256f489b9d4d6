// Concerns as a person reads them: a few lines, the same for the same situation, since acceptance is matched on them.
import { grouped } from "../../run/maps.ts";
import { counted, listed, oneLine } from "../../run/text.ts";
import { sha256 } from "../../system/hashes.ts";
import { type Doubt, noteOf } from "./controls.ts";
import type { Explained } from "./request.ts";
import { COMMAND, functionOf, isRed, type Keyed, nameOf, type TestResult } from "./results.ts";

const MOST = { concerns: 30, functionsOfFile: 5, names: 5 };

export function changedConcerns(outdated: Keyed[]): Explained[] {
  return byFunction("test_changed", outdated, (tests) =>
    tests.some(({ outcome }) => outcome === "failed")
      ? "passed before, and in the old form fails on the new code"
      : "passed before, and in the old form does not load or run on the new code",
  );
}

export function goneConcerns(gone: Keyed[]): Explained[] {
  return byFunction(
    "test_removed",
    gone,
    (tests) => `${tests.every(isRed) ? "failed" : "passed"} before, and no longer runs`,
  );
}

export function skippedConcerns(skipped: Keyed[]): Explained[] {
  return byFunction(
    "test_skipped",
    skipped,
    (tests) => `${tests.every(isRed) ? "failed" : "passed"} before, and is now skipped`,
  );
}

export function idleConcerns(files: string[]): Explained[] {
  const note = "fails on the old code by an import that it never names again; so it may test nothing that is new";
  return files.map((item) => ({ kind: "unverified", item, note }));
}

export function doubtConcerns(doubts: Doubt[]): Explained[] {
  return [
    ...grouped(
      doubts.filter(({ unknown }) => unknown),
      noteOf,
    ),
  ].map(([note, same]) => ({
    kind: "unverified",
    item: named([...new Set(same.map(({ file }) => file || COMMAND))]),
    note,
    output: same.find(({ output }) => output)?.output,
  }));
}

/** Past the limit, one concern stands for the rest. */
export function bounded(concerns: Explained[]): Explained[] {
  if (concerns.length <= MOST.concerns) return concerns;
  const rest = concerns.slice(MOST.concerns - 1);
  const lines = rest.map(({ kind, item, note }) => `${kind} ${item}: ${note}`);
  const note = `in ${named(
    rest.map(({ item }) => item),
    lines,
  )}`;
  return [
    ...concerns.slice(0, MOST.concerns - 1),
    { kind: "more", item: counted(rest.length, "more concern"), note, output: lines.join("\n") },
  ];
}

function byFunction(kind: string, entries: Keyed[], what: (tests: TestResult[]) => string): Explained[] {
  const sorted = entries.toSorted(([a], [b]) => (a < b ? -1 : 1)).map(([, test]) => test);
  return [...grouped(sorted, ({ file }) => file)].flatMap(([file, tests]) => {
    const concern = (item: string, group: TestResult[], which: string): Explained => {
      const failure = kind === "test_changed" ? group.find(({ message }) => message) : undefined;
      return {
        kind,
        item,
        note: `${what(group)}${which}`,
        output: failure && `${nameOf(failure)}\n${failure.message}`,
      };
    };
    const functions = [...grouped(tests, functionOf)];
    if (functions.length > MOST.functionsOfFile) {
      return concern(
        file,
        tests,
        ` (${counted(tests.length, "test")}: ${named(
          functions.map(([name]) => name),
          tests.map(nameOf),
        )})`,
      );
    }
    return functions.map(([name, cases]) => {
      const which =
        cases.length > 1 || cases[0]?.group
          ? ` (${counted(cases.length, "case")}: ${named(cases.map((test) => nameOf(test).replace(name, "") || name))})`
          : "";
      return concern(name === file || !file ? name : `${file} > ${name}`, cases, which);
    });
  });
}

/** A digest stands for what is not shown, so that accepting one list accepts no other. */
function named(names: string[], all = names): string {
  const shown = names.toSorted().map((name) => oneLine(name, 80));
  const isWhole = all.length <= MOST.names && all.every((name) => shown.includes(name));
  return listed(shown, MOST.names) + (isWhole ? "" : `, #${sha256(all.toSorted().join("\n")).slice(0, 8)}`);
}
