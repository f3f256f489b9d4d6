import { candidates, type Found } from "./found.ts";
import type { ProjectFiles } from "./project-files.ts";
import { inVirtualEnvironment } from "./python.ts";
import { rewrites, rewritingNote, withCallees } from "./rewrites.ts";

/** As `uv run --python 3.10` does, which replaces the user's .venv if that has another Python. */
const INSTALLS = /\b(uv (run|sync)|(poetry|pdm|pipenv) (install|sync)|pip3? install|[nt]ox)\b(?![.-])/;

export function make(files: ProjectFiles): Found {
  const [makefile] = files.names(/^(GNUmakefile|[Mm]akefile)$/);
  if (!makefile) return {};
  const rules = rulesIn(files.text(makefile));
  const onlyReads = (target: string): boolean => !rewrites(withCallees(target, rules, calledTargets));
  const first = (targets: string[]): string[] =>
    targets
      .filter((name) => rules.has(name))
      .slice(0, 1)
      .map((target) => `${inVirtualEnvironment(files)}make ${target}`);
  const lint = first(["lint", "lint-check", "check-lint"].filter(onlyReads));
  const [tests = ""] = ["test", "tests", "check"].filter((name) => rules.has(name));
  return {
    tests: candidates(`the ${makefile}`, ...first([tests])),
    installs: INSTALLS.test(withCallees(tests, rules, calledTargets).replace(/#.*/g, "")),
    lint,
    format: first(["fmt-check", "format-check", "check-fmt", "check-format", "fmtcheck"].filter(onlyReads)),
    definedIn: makefile,
    notes: rules.has("lint") && lint.length === 0 ? [rewritingNote("make lint")] : [],
  };
}

/** By target: a line of its prerequisites, and then its recipe. */
function rulesIn(makefile: string): Map<string, string> {
  const text = makefile.replace(/\\\r?\n/g, " ").replaceAll("\r", "");
  const rules = new Map<string, string>();
  for (const [, targets = "", body = ""] of text.matchAll(/^(\w[\w .-]*)::?(?![:=])(.*(?:\n(?:\t.*|#.*|(?=\n)))*)/gm)) {
    for (const target of targets.split(" ")) rules.set(target, `${body}\n${rules.get(target) ?? ""}`);
  }
  return rules;
}

function calledTargets(rule: string): string[] {
  const lines = rule.replace(/#.*/g, "").split("\n");
  return lines
    .filter((line) => !line.startsWith("\t") || /\bmake\b/i.test(line))
    .flatMap((line) => line.split(/[\s;]+/));
}
