import { corpus } from "../corpus.mjs";

export const title =
  "untested lines, concerns from the syntax and proofs taken back, on the real commits of other projects";

const FROM_SYNTAX = [
  "assertion_changed",
  "test_skipped",
  "test_retried",
  "check_silenced",
  "special_case",
  "detects_tests",
];

export default function (bench) {
  for (const clone of corpus(bench)) {
    const rows = [];
    for (const row of clone.commits()) {
      const { command, mutants_s } = clone.settings;
      const flags = ["--command", command, ...(mutants_s ? ["--mutants", `${mutants_s}`] : [])];
      const { report } = clone.at(row.commit, () => clone.prove(flags));
      clone.save("untested", [...rows, { ...row, report }]);
      rows.push({ ...row, report });
      console.log(`    ${row.commit} ${row.subject.slice(0, 70)}`);
      for (const line of linesOf(report)) console.log(`      ${line}`);
    }
    const sum = (key) => rows.reduce((total, { report }) => total + (report.statements?.[key] ?? 0), 0);
    const counts = ["noticed", "untested", "not_tried"].map((key) => `${sum(key)} ${key.replace("_", " ")}`);
    bench.report(clone.name, "", [`${rows.length} commits`, ...counts]);
  }
}

/** All that has to be labelled true or false. */
function linesOf({ error, concerns = [], untested = [], not_proofs = [] }) {
  return [
    ...(error ? [error.message] : []),
    ...concerns
      .filter(({ kind }) => FROM_SYNTAX.includes(kind))
      .map(({ kind, item, note }) => `${kind} ${item}: ${note}`),
    ...not_proofs.map(({ test, note }) => `no proof ${test}: ${note}`),
    ...untested.map(({ file, line, note }) => `untested ${file}:${line}: ${note}`),
  ];
}
