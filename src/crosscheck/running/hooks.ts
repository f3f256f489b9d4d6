// The folder of hooks, and the environment that makes whichever runner a command starts load them.
import { mkdirSync, writeFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { type Env, without } from "../../system/environment.ts";
import { realPath } from "../../system/paths.ts";
import { hasProgram } from "../../system/programs.ts";
import { makeTempFolder, removeFolder } from "../../system/temp-folder.ts";
import node from "../runners/node.cjs?raw" with { type: "text" };
import preload from "../runners/preload.cjs?raw" with { type: "text" };
import { RUNNERS } from "../runners/registry.ts";
import ruby from "../runners/ruby.rb?raw" with { type: "text" };
import sitecustomize from "../runners/sitecustomize.py?raw" with { type: "text" };
import inCopy from "../runners/tgp_copy.py?raw" with { type: "text" };
import python from "../runners/tgp_hooks.py?raw" with { type: "text" };
import { standIns } from "./stand-ins.ts";

export class Hooks {
  /** Private. Each run's events go to a folder inside it. */
  readonly folder = realPath(makeTempFolder("results"));
  private readonly preload = `--require ${JSON.stringify(join(this.folder, "preload.cjs"))}`;
  private readonly python = join(this.folder, "python");
  private readonly standIns: string[] = [];

  constructor(env: Env) {
    const own = RUNNERS.flatMap(({ files }) => Object.entries(files));
    const files = {
      "preload.cjs": preload,
      "node.cjs": node,
      "ruby.rb": ruby,
      "hooks.json": JSON.stringify(own.map(([path]) => path).filter((path) => path.endsWith("/hook.cjs"))),
      "python/sitecustomize.py": sitecustomize,
      "python/tgp_copy.py": inCopy,
      "python/tgp_hooks.py": python,
      ...Object.fromEntries(own),
    };
    for (const [path, text] of Object.entries(files)) this.write(path, text);
    for (const [program, script] of standIns(this.folder, this.preload)) {
      if (!hasProgram(program, env, this.folder)) continue;
      this.write(join(`bin-${program}`, program), script);
      this.standIns.push(join(this.folder, `bin-${program}`));
    }
  }

  env(env: Env): Env {
    const pathName = Object.keys(env).find((name) => name.toUpperCase() === "PATH") ?? "PATH";
    return {
      // Under the first, `node --test` takes itself for a test and runs nothing. The second is an outer tgp's.
      ...without(env, ["NODE_TEST_CONTEXT", "TGP_START"]),
      // A task that these replay from their caches runs no test.
      TURBO_FORCE: "true",
      NX_SKIP_NX_CACHE: "true",
      NODE_OPTIONS: `${this.preload} ${env.NODE_OPTIONS ?? ""}`.trim(),
      PYTHONPATH: [this.python, env.PYTHONPATH].filter(Boolean).join(delimiter),
      // RUBYOPT has no way to quote a space.
      ...(!/\s/.test(this.folder) && { RUBYOPT: `-r${join(this.folder, "ruby.rb")} ${env.RUBYOPT ?? ""}`.trim() }),
      // An empty entry stands for PHP's own folder.
      PHP_INI_SCAN_DIR: [env.PHP_INI_SCAN_DIR, join(this.folder, "phpunit")].join(delimiter),
      TGP_PHP_HOOK: join(this.folder, "phpunit", "hook.php"),
      [pathName]: [...this.standIns, env[pathName]].join(delimiter),
    };
  }

  /** A script that sets PYTHONPATH and then starts a Python by its path would pass by the stand-ins. */
  script(run: string): string {
    if (!/^[\w./-]+$/.test(this.python)) return run;
    return run.replace(/(^|[\s;&(])PYTHONPATH=(?=\S)/g, (assignment) => `${assignment}${this.python}${delimiter}`);
  }

  remove(): void {
    removeFolder(this.folder);
  }

  private write(path: string, text: string): void {
    mkdirSync(dirname(join(this.folder, path)), { recursive: true });
    writeFileSync(join(this.folder, path), text, { mode: 0o700 });
  }
}
