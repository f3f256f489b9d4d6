import { corpus } from "../corpus.mjs";

export const title = "tgp prove on the real commits of other projects";

const COUNTS = {
  "test by test": ({ report }) => report.runner,
  "green and refused": ({ isGreen, report }) => isGreen && (report.error || report.broken.length > 0),
  "not green": ({ isGreen }) => !isGreen,
  proved: ({ report }) => report.proved?.length > 0,
  "with a concern": ({ report }) => report.concerns?.length > 0,
  unverified: ({ report }) => report.concerns?.some(({ kind }) => kind === "unverified"),
};

export default function (bench) {
  for (const clone of corpus(bench)) {
    const rows = clone
      .commits()
      .reverse()
      .map((row) => ({ ...row, ...clone.at(row.commit, () => replay(clone)) }));
    clone.save("results", rows);
    const counts = Object.entries(COUNTS).map(([name, holds]) => `${rows.filter(holds).length} ${name}`);
    bench.report(clone.name, "", [`${rows.length} commits`, ...counts]);
    for (const { commit, subject, report } of rows.filter(({ report }) => !report.ok)) {
      const concerns = (report.concerns ?? []).map(({ kind, item }) => `${kind} ${item}`);
      const said = [...(report.broken ?? [report.error.message]), ...concerns].slice(0, 4).join("; ");
      console.log(`    ${commit} ${subject.slice(0, 60)}: ${said.slice(0, 300)}`);
    }
  }
}

function replay(clone) {
  const { report, ms } = clone.prove();
  // Whether a suite that prove finds fault with is green is not left to prove.
  const isFaulted = report.broken?.length !== 0 || report.already_failing.length > 0 || COUNTS.unverified({ report });
  return { isGreen: !isFaulted || clone.plainRun().status === 0, ms, report };
}
