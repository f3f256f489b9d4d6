// Scripts that stand in for programs on PATH, where the environment alone cannot make a runner report.
// Each has a folder of its own, which it takes off PATH to find the real program.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { RUNNERS } from "../runners/registry.ts";

const OTHER_PATH = `p=:$PATH:
while case $p in *":$own:"*) ;; *) false ;; esac; do p=\${p%%":$own:"*}:\${p#*":$own:"}; done
p=\${p#:}; p=\${p%:}`;
const PYTHONS = ["python", "python3", "pytest", "coverage", "uv", "poetry", "pdm", "pipenv", "hatch"];

/** `preload` is the Node option that loads the hooks in `folder`. */
export function standIns(folder: string, preload: string): [program: string, script: string][] {
  if (process.platform === "win32") return [];
  // dash would drop variables with a name such as INPUT_MY-NAME.
  const shell = existsSync("/bin/bash") ? "/bin/bash -p" : "/bin/sh";
  const scripts = [...forRunners(folder), ...forPython(folder), forNode(preload)];
  return scripts.map(([program, script]) => [
    program,
    `#!${shell}\nown=${quoted(join(folder, `bin-${program}`))}\n${OTHER_PATH}\n${script}\n`,
  ]);
}

function forRunners(folder: string): [string, string][] {
  const programs = new Set(RUNNERS.flatMap(({ wraps }) => wraps?.program ?? []));
  return [...programs].map((program) => {
    const cases = RUNNERS.filter(({ wraps }) => wraps?.program === program).map(({ name, wraps }) => {
      const run = `exec ${quoted(process.execPath)} ${quoted(join(folder, name, "wrap.cjs"))} "$@"`;
      return `${wraps?.word ? `*" ${wraps.word} "*` : "*"}) ${run} ;;`;
    });
    return [program, `PATH=$p\n[ -z "$TGP_TESTS" ] || case " $* " in ${cases.join(" ")} esac\nexec ${program} "$@"`];
  });
}

/** A command that sets PYTHONPATH for itself would lose the hooks. */
function forPython(folder: string): [string, string][] {
  const restore = `hooks=${quoted(join(folder, "python"))}
case :$PYTHONPATH: in *":$hooks:"*) ;; *) export PYTHONPATH="$hooks\${PYTHONPATH:+:$PYTHONPATH}" ;; esac`;
  return PYTHONS.map((program) => [program, `PATH=$p\n${restore}\nexec ${program} "$@"`]);
}

/**
 * So would a script that sets NODE_OPTIONS. This one must stay on PATH, since npm is Node too.
 * A version manager's own stand-in may call it back, and it then steps aside.
 */
function forNode(preload: string): [string, string] {
  return [
    "node",
    `preload=${quoted(preload)}
case $NODE_OPTIONS in *"$preload"*) ;; *) export NODE_OPTIONS="$preload $NODE_OPTIONS" ;; esac
if [ -n "$TGP_FINDING_NODE" ] || [ -z "$TGP_TESTS" ]; then PATH=$p; exec node "$@"; fi
export TGP_FINDING_NODE=1
whole=$PATH; PATH=$p; real=$(command -v node); PATH=$whole
exec "\${real:-/node}" "$@"`,
  ];
}

function quoted(text: string): string {
  return `'${text.replaceAll("'", "'\\''")}'`;
}
