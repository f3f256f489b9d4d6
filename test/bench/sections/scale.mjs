import { rmSync } from "node:fs";
import { join } from "node:path";
import { reporter, steps } from "../flows.mjs";

export const title = "long runs and many runs, then ten times as much";

export default async function (bench) {
  for (const times of [1, 10]) {
    const goals = (goal) => (times === 1 ? { goal } : { rounds: 5 });
    await longRun(bench, 1300 * times, 1000 * times, goals);
    await manyRuns(bench, 1000 * times, goals);
  }
}

async function longRun(bench, tasks, done, goals) {
  const repo = bench.repo(200);
  const flow = bench.workflow(steps(tasks));
  await bench.command(`start, ${tasks} tasks`, repo, ["start", flow], { rounds: 1 });
  const run = bench.tgp(repo, "start", flow).run_id;
  const size = `${tasks} tasks and ${bench.seed.advance(repo, bench.env, run, done)} events`;
  const cold = () => {
    rmSync(join(repo, ".git/tgp/runs", run), { recursive: true, force: true });
    return ["next", run];
  };
  await bench.command(`next, cold cache, ${size}`, repo, cold, { rounds: 1 });
  await bench.command(`next, ${size}`, repo, ["next", run], goals(2.3));
  await bench.command(`done, ${size}`, repo, reporter(bench, repo, run, done + 1), goals(3.6));
  bench.git(repo, "gc", "-q");
  const bytes = bench.git(repo, "rev-list", "--objects", "--disk-usage", `tgp/runs/${run}`);
  bench.report(`its ref, packed`, `${(bytes / 2 ** 20).toFixed(1)} MiB`);
}

async function manyRuns(bench, count, goals) {
  const [repo, plain] = [bench.repo(200), bench.repo(200)];
  const run = bench.tgp(repo, "start", bench.workflow(steps(2))).run_id;
  bench.seed.advance(repo, bench.env, run, 2);
  bench.seed.manyRuns(repo, bench.env, run, count - 1);
  const cold = () => {
    rmSync(join(repo, ".git/tgp"), { recursive: true, force: true });
    return ["runs"];
  };
  await bench.command(`runs, cold cache, ${count} runs`, repo, cold, { rounds: 1 });
  await bench.command(`runs, ${count} runs, loose refs`, repo, ["runs"], goals(3));
  bench.git(repo, "gc", "-q");
  await bench.command(`runs, ${count} runs, packed refs`, repo, ["runs"], goals(3));
  await bench.command(`next, ${count} runs`, repo, ["next", run], goals(1.55));

  for (const root of [repo, plain]) {
    bench.git(bench.dir, "clone", "-q", "--bare", root, `${root}.git`);
    bench.git(root, "remote", "add", "origin", `${root}.git`);
  }
  for (const args of [["status"], ["commit", "--allow-empty", "-qm", "x"], ["fetch", "-q"]]) {
    const inRepo = (root) => () => bench.git(root, ...args);
    await bench.compare(`git ${args[0]}, ${count} runs`, {
      act: inRepo(repo),
      against: inRepo(plain),
      unit: "with none",
    });
  }
}
