// Findings as a person reads them: a few lines, the same for the same situation, since a concern's acceptance is matched on them.
import { grouped } from "../../run/maps.ts";
import { counted, listed, oneLine } from "../../run/text.ts";
import { sha256 } from "../../system/hashes.ts";
import { type Finding, isConcern } from "../report.ts";
import {
  COMMAND,
  type Failed,
  filesOf,
  functionOf,
  type How,
  messageOf,
  nameOf,
  OF_COPY,
  placeOf,
  type Result,
  type Test,
  type Unknown,
} from "../results.ts";

const MOST = { concerns: 30, files: 2, functionsOfFile: 5, names: 5 };

export const FAILS: Record<How, string> = {
  assertion: "fails an assertion",
  error: "ends with an error",
  did_not_load: "does not load",
  timed_out: "does not end",
};

export function aboutTest(
  kind: string,
  test: Test,
  note: string,
  failure?: Pick<Failed, "message"> & { how?: How },
): Finding {
  return {
    kind,
    item: placeOf(test),
    note,
    file: test.file,
    tests: [test],
    how: failure?.how,
    output: failure?.message,
  };
}

/** One concern for each test function, or for its whole file where many are concerned. `byFile` is for what befalls whole files. */
export function concernsAbout(
  kind: string,
  tests: Result[],
  what: (tests: Result[]) => string,
  { byFile = false } = {},
): Finding[] {
  const sorted = tests.toSorted((a, b) => (a.key < b.key ? -1 : 1));
  const files = [...filesOf(sorted)];
  // As when a file that many tests import is renamed.
  if (byFile && files.length > MOST.files) {
    const note = `${what(sorted)} (${counted(sorted.length, "test")} in ${files.length} files)`;
    return [
      { kind, item: named(files), note, file: files[0], tests: sorted, output: sorted[0] && messageOf(sorted[0].seen) },
    ];
  }
  return [...grouped(sorted, ({ file }) => file)].flatMap(([file, all]) => {
    const concern = (item: string, group: Result[], which: string): Finding => {
      const failure = kind === "test_changed" ? group.find(({ seen }) => messageOf(seen)) : undefined;
      const output =
        failure && `${group.length > 1 && !byFile ? `${nameOf(failure)}\n` : ""}${messageOf(failure.seen)}`;
      return { kind, item, note: `${what(group)}${which}`, file, tests: group, output };
    };
    const functions = [...grouped(all, functionOf)];
    if (functions.length > (byFile ? 1 : MOST.functionsOfFile)) {
      const names = named(
        functions.map(([name]) => name),
        all.map(nameOf),
      );
      return concern(file, all, ` (${counted(all.length, "test")}: ${names})`);
    }
    return functions.map(([name, cases]) => {
      const names = (): string => named(cases.map((test) => nameOf(test).replace(name, "") || name));
      const which = cases.length > 1 || cases[0]?.group ? ` (${counted(cases.length, "case")}: ${names()})` : "";
      return concern(name === file ? name : `${file} > ${name}`, cases, which);
    });
  });
}

/** One concern for each reason. `what` completes "so it is not known". */
export function unverified(
  unknowns: [file: string, seen: Pick<Unknown, "why" | "message">][],
  what: string,
): Finding[] {
  return [...grouped(unknowns, ([, { why }]) => why)].map(([why, same]) => {
    const files = [...new Set(same.map(([file]) => file))].sort();
    const advice = Object.values(OF_COPY).includes(why) ? ". commands.setup can make the copy ready" : "";
    const output = same.find(([, { message }]) => message)?.[1].message;
    return {
      kind: "unverified",
      item: named(files),
      note: `${why}; so it is not known ${what}${advice}`,
      file: files.find((file) => file !== COMMAND),
      output,
    };
  });
}

/** Past the limit, one concern stands for the rest. */
export function bounded(findings: Finding[]): Finding[] {
  const concerns = findings.filter(isConcern);
  if (concerns.length <= MOST.concerns) return findings;
  const rest = new Set(concerns.slice(MOST.concerns - 1));
  const lines = [...rest].map(({ kind, item, note }) => `${kind} ${item}: ${note}`);
  const note = `in ${named(
    [...rest].map(({ item }) => item),
    lines,
  )}`;
  const more = { kind: "more", item: counted(rest.size, "more concern"), note, output: lines.join("\n") };
  return [...findings.filter((finding) => !rest.has(finding)), more];
}

/** A digest stands for what is not shown, so that accepting one list accepts no other. */
export function named(names: string[], all = names): string {
  const shown = names.toSorted().map((name) => oneLine(name, 80));
  const isWhole = all.length <= MOST.names && all.every((name) => shown.includes(name));
  return listed(shown, MOST.names) + (isWhole ? "" : `, #${sha256(all.toSorted().join("\n")).slice(0, 8)}`);
}
