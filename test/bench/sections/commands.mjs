import { join } from "node:path";
import { FILE, steps } from "../flows.mjs";

export const title = "the commands that are called less often, in a repository of 200 files";

export default async function (bench) {
  const repo = bench.repo(200, { ".tgp/config.yaml": "commands: { test: 'true', lint: null }\n" });
  const time = (name, args, options) => bench.command(name, repo, args, { rounds: 7, ...options });
  const flow = bench.workflow({ tasks: [{ id: "t", skippable: true, gate: "manual" }, ...steps(1).tasks] });
  /** Each round gets a run of its own, brought to where the command applies. */
  const onFreshRun =
    (args, ...first) =>
    () => {
      const run = bench.tgp(repo, "start", flow).run_id;
      const naming = ([command, ...rest]) => [command, run, ...rest];
      for (const earlier of first) bench.tgp(repo, ...naming(earlier));
      return naming(args);
    };
  const fail = ["fail", "t", "--error", "stuck"];
  await time("fail", onFreshRun(fail));
  await time("skip", onFreshRun(["skip", "t", "--reason", "needless"]));
  await time("retry", onFreshRun(["retry", "t"], fail));
  await time("reject", onFreshRun(["reject", "t"], ["done", "t", "--result", "x"]));
  await time("resume", onFreshRun(["resume"], ["pause"]));
  for (const control of ["pause", "release", "abort"]) await time(control, onFreshRun([control]));

  const run = bench.tgp(repo, "start", bench.workflow(steps(1, { type: "command", run: "true" }))).run_id;
  const edit = (round) => bench.write(repo, { [FILE]: `edit ${round}\n` });
  edit("first");
  bench.tgp(repo, "done", run, "t1", "--result", "x");
  await time("recheck, one command", (round) => {
    edit(round);
    return ["recheck", run];
  });
  bench.git(repo, "commit", "-qam", "work");
  await time("signoff", ["signoff"]);
  await time("export", ["export", run, "-o", join(bench.dir, "run.html")]);
  await time("prune", ["prune"]);

  bench.git(bench.dir, "init", "-q", "--bare", "origin.git");
  bench.git(repo, "remote", "add", "origin", join(bench.dir, "origin.git"));
  bench.git(repo, "push", "-q", "origin", "main");
  await time("sync, nothing new, a local remote", ["sync"]);
  const shared = bench.tgp(repo, "start", flow).run_id;
  bench.tgp(repo, "sync");
  await time("heartbeat of a shared run, a local remote", ["heartbeat", shared, "t"]);
  await time("init, again", ["init"]);
  await time("doctor", ["doctor"]);
}
