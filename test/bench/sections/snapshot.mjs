import { join } from "node:path";
import { FILE, steps } from "../flows.mjs";

export const title = "one snapshot, with an edited and a new file, against git status";

// In a process of tgp's own size: starting git from one as large as the benchmark takes twice as long.
const PAIRS = `
  const [seed, run, file] = process.argv.slice(1), { writeFileSync } = require("fs");
  const snapshot = require(seed).snapshotter(process.cwd(), { ...process.env }, run);
  const status = () => require("child_process").execFileSync("git", ["status"]);
  const time = (action) => { const start = performance.now(); action(); return performance.now() - start; };
  console.log(JSON.stringify(Array.from({ length: 23 }, (_, round) => {
    for (const path of [file, "new.txt"]) writeFileSync(path, path + round);
    return [time(status), time(snapshot)];
  })));`;

export default async function (bench) {
  for (const files of [20_000, 100_000]) {
    const repo = bench.repo(files);
    const run = bench.tgp(repo, "start", bench.workflow(steps(1))).run_id;
    const pairs = JSON.parse(bench.run(repo, process.execPath, ["-e", PAIRS, join(bench.dir, "seed.cjs"), run, FILE]));
    bench.reportPairs(`snapshot, ${files} files`, pairs, { unit: "git status", goal: 2 });
    await bench.command(`check, file gate, ${files} files`, repo, ["check", run, "t1"], { rounds: 5 });
  }
}
