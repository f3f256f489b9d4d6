import { FILE, steps } from "../flows.mjs";

export const title = "one snapshot, with an edited and a new file, against git status";

export default async function (bench) {
  for (const files of [20_000, 100_000]) {
    const repo = bench.repo(files);
    const run = bench.tgp(repo, "start", bench.workflow(steps(1))).run_id;
    await bench.compare(`snapshot, ${files} files`, {
      before: (round) => bench.write(repo, { [FILE]: `edit ${round}\n`, "new.txt": `new ${round}\n` }),
      act: bench.seed.snapshotter(repo, bench.env, run),
      against: () => bench.git(repo, "status"),
      unit: "git status",
      goal: 2,
      rounds: 9,
    });
    await bench.command(`check, file gate, ${files} files`, repo, ["check", run, "t1"], { rounds: 5 });
  }
}
