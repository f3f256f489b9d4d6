// Before each timed call a comment is added to a changed source file, so that no cache holds that very code.
import { appendFileSync, mkdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { median } from "../bench.mjs";
import { corpus } from "../corpus.mjs";

export const title = "tgp prove on one real commit of each project, in plain runs of its own test command";

const SOURCE = /\.([jt]s|py|go|rs|java|c|rb)$/;
const TEST = /test|spec/i;

export default function (bench) {
  const rows = corpus(bench).flatMap((clone) => {
    const { commit, source } = fixWithTest(clone) ?? {};
    if (!commit) {
      bench.report(clone.name, "", ["no recent commit changes both a source file and a test file"]);
      return [];
    }
    // As on a first call, no packages are kept, and the copy has a path that Go's and Cargo's caches do not know.
    clone.env.TMPDIR = join(bench.dir, clone.name);
    clone.env.TGP_HOME = join(clone.env.TMPDIR, "home");
    mkdirSync(clone.env.TMPDIR);
    const row = { name: clone.name, commit, ...clone.at(commit, () => times(clone, source)) };
    clone.save("times", row);
    bench.report(clone.name, "", [commit, `plain ${(row.plainMs / 1000).toFixed(1)} s`, ...figures([row], median)]);
    return row;
  });
  if (rows.length === 0) return;
  bench.report("median", "", figures(rows, median));
  const slow = rows.filter(({ plainMs }) => plainMs > 1000);
  bench.report(
    "worst, where a plain run takes over a second",
    "",
    figures(slow, (values) => Math.max(0, ...values)),
  );
}

function figures(rows, summary) {
  return ["cold", "known"].map((kind) => `${kind} ${summary(rows.map((row) => row[kind])).toFixed(1)}`);
}

/** The newest commit that changes both code and tests. */
function fixWithTest(clone) {
  // The oldest may be the first commit, which has no parent.
  for (const { commit } of clone.commits(50).slice(0, -1)) {
    const paths = clone
      .git("diff", "--name-only", "--diff-filter=AM", `${commit}~1`, commit, "--", ...(clone.settings.paths ?? []))
      .split("\n");
    const source = paths.find((path) => SOURCE.test(path) && !TEST.test(path) && !path.endsWith(".d.ts"));
    if (source && paths.some((path) => TEST.test(path))) return { commit, source };
  }
  return undefined;
}

function times(clone, source) {
  const afterEdit = (act) => {
    const comment = `Edit ${Date.now()}.`;
    appendFileSync(join(clone.root, source), /\.(py|rb)$/.test(source) ? `# ${comment}\n` : `/* ${comment} */\n`);
    return act();
  };
  const prove = () => {
    const { report, ms } = afterEdit(() => clone.prove());
    if (report.error) throw new Error(`${clone.name}: ${report.error.message}`);
    return ms;
  };
  // The first run builds whatever the checkout changed.
  clone.plainRun();
  const plainMs = afterEdit(() => clone.plainRun()).ms;
  rmSync(join(clone.root, ".git/tgp"), { recursive: true, force: true });
  return { plainMs, cold: prove() / plainMs, known: prove() / plainMs };
}
