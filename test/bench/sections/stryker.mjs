import { spawn } from "node:child_process";
import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { TGP } from "../bench.mjs";
import { corpus } from "../corpus.mjs";

export const title = "the time for mutants, against Stryker's on the same changed lines";

const STRYKER = "node_modules/@stryker-mutator/core/bin/stryker.js";

/** It takes the projects of the corpus that have Stryker and its vitest runner installed. */
export default async function (bench) {
  const ratios = [];
  for (const clone of corpus(bench).filter(({ root }) => existsSync(join(root, STRYKER)))) {
    const original = clone.git("branch", "--show-current") || clone.git("rev-parse", "HEAD");
    for (const { commit, subject } of clone.commits()) {
      if (clone.git("status", "--porcelain", "-uno") !== "") throw new Error(`${clone.root} has uncommitted changes.`);
      clone.git("checkout", "-q", "--detach", commit);
      try {
        const [own, other] = [await mutantsOf(clone), stryker(clone)];
        if (own && other) ratios.push(own.ms / other.ms);
        const said = (name, run) => (run ? `${name} ${run.count} in ${Math.round(run.ms)} ms` : `${name} had none`);
        const ratio = own && other ? `${ratios.at(-1).toFixed(2)} x Stryker` : "";
        bench.report(`${clone.name} ${commit} ${subject}`.slice(0, 52), ratio, [
          said("tgp", own),
          said("Stryker", other),
        ]);
      } finally {
        clone.git("checkout", "-qf", original);
      }
    }
  }
  const median = ratios.sort((a, b) => a - b)[Math.floor(ratios.length / 2)];
  if (median)
    bench.report(`median of ${ratios.length} commits`, `${median.toFixed(2)} x Stryker`, [
      `goal 0.5${median > 0.5 ? " MISSED" : ""}`,
    ]);
}

/** From the start of the first run with mutants until `prove` ends, with no kept results. */
function mutantsOf({ root, env, settings }) {
  rmSync(join(root, ".git/tgp/test-results"), { recursive: true, force: true });
  const args = [TGP, "prove", "--base", "HEAD~1", "--command", settings.command, "--json"];
  const child = spawn(process.execPath, args, { cwd: root, env });
  let [began, reply] = [undefined, ""];
  child.stdout.on("data", (bytes) => (reply += bytes));
  child.stderr.on("data", (bytes) => (began ??= /mutant/.test(bytes) ? performance.now() : undefined));
  return new Promise((resolve) => {
    child.on("close", () => {
      const { noticed = 0, untested = 0 } = JSON.parse(reply).statements ?? {};
      resolve(
        began && noticed + untested > 0 ? { ms: performance.now() - began, count: noticed + untested } : undefined,
      );
    });
  });
}

/** With its default settings, which keep vitest warm and run only the tests that cover each mutant. */
function stryker(clone) {
  const ranges = [];
  let file;
  for (const line of clone.git("diff", "-U0", "HEAD~1", "HEAD", "--", ...clone.settings.paths).split("\n")) {
    file = /^\+\+\+ b\/(.*)/.exec(line)?.[1] ?? file;
    const [, from, count = 1] = /^@@ \S+ \+(\d+)(?:,(\d+))?/.exec(line) ?? [];
    if (from && count > 0) ranges.push(`${file}:${from}-${Number(from) + Number(count) - 1}`);
  }
  if (ranges.length === 0) return undefined;
  const args = ["run", "--testRunner", "vitest", "--reporters", "clear-text", "--mutate", ranges.join()];
  const { status, stdout, ms } = clone.run(process.execPath, STRYKER, ...args);
  const count = Number(/with (\d+) mutant/.exec(stdout)?.[1]);
  return status === 0 && count > 0 ? { ms, count } : undefined;
}
