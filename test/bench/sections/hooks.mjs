import { FILE, steps } from "../flows.mjs";

export const title = "git hooks, in a repository of 200 files";

export default async function (bench) {
  const [plain, repo] = [bench.repo(200), bench.repo(200)];
  bench.tgp(repo, "hooks", "install");
  let edit = 0;
  const stage = (root, path) => {
    bench.write(root, { [path]: `edit ${edit++}\n` });
    bench.git(root, "add", path);
  };
  const commit = (root) => bench.git(root, "commit", "-qm", "work");
  const idle = async (name) => {
    const before = () => [plain, repo].map((root) => stage(root, "notes.txt"));
    const { ms, base } = await bench.compare(name, {
      before,
      act: () => commit(repo),
      against: () => commit(plain),
      unit: "no hooks",
    });
    bench.report("", `${(ms - base).toFixed(1)} ms longer`, [`goal 10${ms - base > 10 ? " MISSED" : ""}`]);
  };
  const busy = async (name, env) => {
    for (const [hook, ...args] of [["pre-commit"], ["prepare-commit-msg", ".git/message", "message"]]) {
      const before = () => bench.write(repo, { ".git/message": "work\n" });
      await bench.compare(`${hook}, ${name}`, {
        before,
        act: () => bench.run(repo, `.git/hooks/${hook}`, args, { env }),
        goal: 2,
      });
    }
  };

  await idle("a person's commit, no run yet");
  const flow = bench.workflow(steps(1));
  for (let count = 1; count <= 11; count++) {
    const run = bench.tgp(repo, "start", flow).run_id;
    if (count === 1) await busy("a run open", { AI_AGENT: "bench" });
    stage(repo, FILE);
    bench.tgp(repo, "done", run, "t1", "--result", "Did it.");
    if (count === 11) await busy("an agent commits a finished run", { AI_AGENT: "bench" });
    commit(repo);
  }
  await idle("a person's commit, after 11 finished runs");
  bench.tgp(repo, "start", flow);
  await busy("a run open after 11 finished", { AI_AGENT: "bench" });
}
