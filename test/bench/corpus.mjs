// Clones of other projects, with their dependencies installed. docs/replay.md describes the folder and its replay.json.
import { spawnSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { TGP } from "./bench.mjs";

/** The projects in TGP_BENCH_CORPUS, or of them those in TGP_BENCH_PROJECTS. */
export function corpus(bench) {
  const folder = process.env.TGP_BENCH_CORPUS;
  if (!folder) {
    bench.report("skipped", "", ["set TGP_BENCH_CORPUS to a folder of clones; see docs/replay.md"]);
    return [];
  }
  const only = process.env.TGP_BENCH_PROJECTS?.split(",");
  return Object.entries(JSON.parse(readFileSync(join(folder, "replay.json"), "utf8")))
    .filter(([name]) => only?.includes(name) ?? true)
    .map(([name, settings]) => new Clone(name, join(folder, name), settings));
}

class Clone {
  constructor(name, root, settings) {
    Object.assign(this, { name, root, settings });
    this.env = { ...process.env, PATH: [settings.path ?? [], process.env.PATH].flat().join(delimiter) };
  }

  /** The newest commits of the first-parent line that touch the project's `paths`, newest first. */
  commits(count = this.settings.commits ?? 20) {
    const { paths = [], from = "HEAD", grep = "" } = this.settings;
    const log = this.git(
      "log",
      "--first-parent",
      `-${count}`,
      "--format=%h %s",
      "-i",
      "-E",
      `--grep=${grep}`,
      from,
      "--",
      ...paths,
    );
    return log.split("\n").map((line) => ({ commit: line.split(" ", 1)[0], subject: line.replace(/^\S+ /, "") }));
  }

  /** Checks the commit out for as long as `use` takes. */
  at(commit, use) {
    if (this.git("status", "--porcelain", "-uno") !== "") throw new Error(`${this.root} has uncommitted changes.`);
    const original = this.git("branch", "--show-current") || this.git("rev-parse", "HEAD");
    this.git("checkout", "-q", "--detach", commit);
    try {
      return use();
    } finally {
      this.git("checkout", "-qf", original);
    }
  }

  /** The project's own command, without tgp. */
  plainRun() {
    return this.run("bash", "-c", this.settings.command);
  }

  /** Unless the flags say, tgp is not told the command, and the clone has no config. */
  prove(flags = ["--mutants=0"]) {
    const { stdout, ms } = this.run(process.execPath, TGP, "prove", "--base", "HEAD~1", ...flags, "--json");
    return { report: JSON.parse(stdout), ms };
  }

  save(kind, value) {
    writeFileSync(`${this.root}.${kind}.json`, JSON.stringify(value, null, 1));
  }

  git(...args) {
    const { status, stdout, stderr } = this.run("git", ...args);
    if (status !== 0) throw new Error(`git ${args.join(" ")} in ${this.root}: ${stderr}`);
    return stdout.trim();
  }

  run(program, ...args) {
    const began = performance.now();
    const ended = spawnSync(program, args, { cwd: this.root, env: this.env, encoding: "utf8", maxBuffer: 2 ** 30 });
    return { ...ended, ms: performance.now() - began };
  }
}
