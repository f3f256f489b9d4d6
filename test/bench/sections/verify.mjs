export const title = "tgp verify, for a change of 200 files";

const FLOW = JSON.stringify({ tasks: [{ id: "work", gates: [{ type: "result_matches", pattern: "." }] }] });

export default async function (bench) {
  const repo = bench.repo(200, { ".tgp/config.yaml": "commands: {}\n", ".tgp/workflows/quick.yaml": FLOW });
  const finished = (files) => {
    const run = bench.tgp(repo, "start", "quick").run_id;
    bench.write(repo, files);
    bench.tgp(repo, "done", run, "work", "--result", "did it");
    return run;
  };
  const old = finished({ "old.txt": "old\n" });
  bench.git(repo, "clean", "-qf");
  const run = finished(
    Object.fromEntries(
      bench
        .git(repo, "ls-files", "src")
        .split("\n")
        .map((path) => [path, `${path}\n`]),
    ),
  );
  bench.git(repo, "commit", "-qam", `Work\n\nTgp-Run: ${run}`);
  const unnamed = bench.git(repo, "commit-tree", "-m", "Work", "-p", "main", "HEAD^{tree}");

  let count = 2;
  for (const total of [10, 10_000]) {
    bench.seed.manyRuns(repo, bench.env, old, total - count);
    bench.git(repo, "pack-refs", "--all");
    count = total;
    await bench.command(`names its run, ${total} runs`, repo, ["verify"], { goal: 6 });
    await bench.command(`names no run, ${total} runs`, repo, ["verify", "--head", unnamed], { rounds: 3 });
  }
}
