// Scratch repositories, and timing a thing in turns with its yardstick so that both meet the same machine.
import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { delimiter, dirname, join, resolve } from "node:path";
import { build } from "esbuild";

export const TGP = resolve(import.meta.dirname, "../../bin/tgp.js");
const ROUNDS = Number(process.env.TGP_BENCH_ROUNDS ?? 21);
const WARM_UPS = 2;

export function median(values) {
  return values.toSorted((a, b) => a - b)[values.length >> 1];
}

export class Bench {
  dir = realpathSync(mkdtempSync(join(tmpdir(), "tgp-bench-")));
  // Nothing is inherited: NODE_EXTRA_CA_CERTS alone would add 50 ms to every start.
  env = {
    PATH: `${join(this.dir, "bin")}${delimiter}${process.env.PATH}`,
    HOME: this.dir,
    GIT_CONFIG_NOSYSTEM: "1",
    TGP_NOTIFY: "0",
  };
  count = 0;

  static async open() {
    const bench = new Bench();
    const settings = "[init]\ndefaultBranch = main\n[maintenance]\nauto = false\n[gc]\nauto = 0\n";
    bench.write(bench.dir, { ".gitconfig": `[user]\nname = Bench\nemail = bench@example.com\n${settings}` });
    mkdirSync(join(bench.dir, "bin"));
    bench.run(bench.dir, "ln", ["-s", TGP, "bin/tgp"]);
    const outfile = join(bench.dir, "seed.cjs");
    const define = { TGP_VERSION: '"bench"', TGP_BUILD: '"bench"' };
    await build({
      entryPoints: [join(import.meta.dirname, "seed.ts")],
      bundle: true,
      platform: "node",
      outfile,
      define,
    });
    /** `manyRuns` and `advance`, from seed.ts. */
    bench.seed = createRequire(import.meta.url)(outfile);
    return bench;
  }

  close() {
    rmSync(this.dir, { recursive: true, force: true, maxRetries: 10 });
  }

  write(root, files) {
    for (const [path, content] of Object.entries(files)) {
      mkdirSync(dirname(join(root, path)), { recursive: true });
      if (content === null) rmSync(join(root, path));
      else writeFileSync(join(root, path), content);
    }
  }

  /** A repository with this many committed files, on a branch off main. */
  repo(files = 200, extra = {}) {
    const root = join(this.dir, `repo-${++this.count}`);
    mkdirSync(root);
    this.git(root, "init", "-q");
    const sources = Array.from({ length: files }, (_, n) => [
      `src/m${Math.floor(n / 2500)}/d${Math.floor(n / 50) % 50}/f${n}.txt`,
      `file ${n}\n`.repeat(20),
    ]);
    this.write(root, { ...Object.fromEntries(sources), ...extra });
    // Git rereads every file that is as new as its index, which no checkout stays for long.
    this.run(root, "sleep", ["1.1"]);
    this.git(root, "add", "-A");
    this.git(root, "commit", "-qm", "first");
    this.git(root, "switch", "-qc", "work");
    this.git(root, "gc", "-q");
    return root;
  }

  /** Saves a workflow outside the repositories, and gives its path. */
  workflow(definition) {
    const name = `flow-${++this.count}.yaml`;
    this.write(this.dir, { [name]: JSON.stringify({ id: "bench", ...definition }, null, 1) });
    return join(this.dir, name);
  }

  run(cwd, program, args, { input, codes = [0], env } = {}) {
    const result = spawnSync(program, args, {
      cwd,
      env: { ...this.env, ...env },
      input,
      encoding: "utf8",
      maxBuffer: 2 ** 30,
    });
    if (!codes.includes(result.status))
      throw new Error(`${program} ${args.join(" ")}\n${result.stdout}${result.stderr}`);
    return result.stdout;
  }

  git(cwd, ...args) {
    return this.run(cwd, "git", args).trim();
  }

  tgp(cwd, ...args) {
    return JSON.parse(this.run(cwd, process.execPath, [TGP, ...args]));
  }

  bareNode = () => this.run(this.dir, process.execPath, ["-e", "0"]);

  /** Times `act` against `against`, by default `node -e 0`. `before` is not timed, and its result is given to `act`. */
  async compare(
    name,
    { act, before, against = this.bareNode, unit = "node -e 0", goal, rounds = ROUNDS, note, isLong },
  ) {
    const time = async (action) => {
      const start = performance.now();
      await action();
      return performance.now() - start;
    };
    // What takes half a minute needs no warm-up.
    const pairs = isLong ? Array(WARM_UPS).fill([]) : [];
    for (let round = pairs.length; round < rounds + WARM_UPS; round++) {
      const prepared = await before?.(round);
      pairs.push([await time(against), await time(() => act(prepared))]);
    }
    return this.reportPairs(name, pairs, { unit, goal, note: await note?.() });
  }

  /** Each pair is the yardstick's time and the thing's. The first few are warm-ups. */
  reportPairs(name, pairs, { unit, goal, note }) {
    const kept = pairs.slice(WARM_UPS);
    const ratio = median(kept.map(([yardstick, own]) => own / yardstick));
    const [base, ms] = [0, 1].map((side) => median(kept.map((pair) => pair[side])));
    const verdict = goal === undefined ? "" : `goal ${goal}${ratio > goal ? " MISSED" : ""}`;
    this.report(name, `${ratio.toFixed(2)} x ${unit}`, [`${ms.toFixed(1)} / ${base.toFixed(1)} ms`, note, verdict]);
    return { ratio, ms, base };
  }

  /** `compare` for one call of the CLI, with its peak memory. `args` may be a function that prepares each round. */
  command(name, cwd, args, { codes, input, env, ...options } = {}) {
    const before = typeof args === "function" ? args : () => args;
    const act = (words, flags = []) =>
      this.run(cwd, process.execPath, [...flags, TGP, ...words], { codes, input, env });
    const note = async () => {
      const file = join(this.dir, "peak");
      // Linux carries the parent's peak over into getrusage, so its own figure is read where there is one.
      const peak = `/VmHWM:\\s*(\\d+)/.exec(fs.existsSync("/proc/self/status") ? fs.readFileSync("/proc/self/status", "utf8") : "")?.[1]`;
      const probe = `const fs = require("fs"); process.on("exit", () => fs.writeFileSync(${JSON.stringify(file)}, ${peak} ?? String(process.resourceUsage().maxRSS)))`;
      this.write(this.dir, { "peak.cjs": probe });
      act(await before(-1), ["-r", join(this.dir, "peak.cjs")]);
      return `${Math.round(readFileSync(file, "utf8") / 1024)} MiB`;
    };
    return this.compare(name, { before, act, note, ...options });
  }

  report(name, figure, notes = []) {
    console.log(`  ${name.padEnd(52)} ${figure.padEnd(20)} ${notes.filter(Boolean).join(", ")}`);
  }
}
