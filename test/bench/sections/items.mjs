export const title = "a for_each over 1,000 files: the last items against the first";

const ITEMS = 1000;
const ROUNDS = 21;

/** About 8 KB, as source files are. */
const migrated = (path) => `migrated ${path}\n`.repeat(300);

export default async function (bench) {
  const flow = (allow) =>
    bench.workflow({
      tasks: [
        { id: "each", for_each: { files: "src/**" }, gates: [{ type: "diff_within", allow }] },
        { id: "end", gates: ["manual"] },
      ],
    });
  const pair = (start, edit) => [0, ITEMS - ROUNDS - 3].map((done) => worker(bench, start, done, edit));
  const options = { unit: "at item 1", goal: 1.3, rounds: ROUNDS };
  const inPlace = (path) => ({ [path]: migrated(path) });
  const [first, last] = pair([flow("{{item}}")], inPlace);
  await bench.compare("next", { act: last.next, against: first.next, ...options });
  await bench.compare("done, every earlier edit uncommitted", { act: last.done, against: first.done, ...options });
  const [early, late] = pair([flow("{{item}}*")], (path) => ({ [path]: null, [`${path}x`]: migrated(path) }));
  await bench.compare("done, every earlier item renamed", { act: late.done, against: early.done, ...options });
  const [cold, warm] = pair(["migrate", "--param", "files=src/**"], inPlace);
  await bench.compare("done in migrate, with tests that take no time", {
    act: warm.done,
    against: cold.done,
    ...options,
  });

  const gates = [{ type: "diff_within", allow: "{{item}}" }];
  const list = bench.workflow({ params: { list: {} }, tasks: [{ for_each: { param: "list" }, gates }] });
  const items = Array.from({ length: 10_001 }, (_, n) => n).join(",");
  await bench.command("start, refused for 10,001 items", bench.repo(200), ["start", list, "--param", `list=${items}`], {
    codes: [1],
    rounds: 5,
  });
}

function worker(bench, start, done, edit) {
  const repo = bench.repo(ITEMS, { ".tgp/config.yaml": "commands: { test: 'true', lint: null }\n" });
  const { run_id: run } = bench.tgp(repo, "start", ...start);
  bench.seed.advance(repo, bench.env, run, done, { edit });
  let [task] = bench.tgp(repo, "next", run).tasks;
  return {
    next: () => bench.tgp(repo, "next", run),
    done: () => {
      const files = edit(task.item.value);
      bench.write(repo, files);
      const claims = Object.keys(files).flatMap((path) => ["--changed", path]);
      [task] = bench.tgp(repo, "done", run, task.task_id, "--result", "Migrated it.", ...claims).tasks;
    },
  };
}
