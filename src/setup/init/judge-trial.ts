// Decides from a command's exit code and output whether a gate can use it.
import { filesWith, type Ran, type Results, withOutcome } from "../../crosscheck/index.ts";
import { counted, listed } from "../../run/text.ts";
import type { Tried } from "./tried.ts";

// As make, Python, uv and Poetry say that a program is missing.
const NOT_FOUND = /\bError 127\b|No module named|Failed to spawn|Command not found:/;
// As Maven, Gradle, cargo and go say that a dependency could not be fetched.
const NOT_FETCHED =
  /could not be resolved|Could not resolve (all|dependencies|host)|failed to (download|get `)|dial tcp: lookup/;
const NOT_IMPORTED = /No module named|Cannot find (module|package) '[^./]/;
const NO_TESTS = /\bno tests? (files )?(found|ran)\b/i;

/**
 * The `tests` gate lets a test go on failing, but it needs a runner that gets as far as the tests.
 * `install` is the command that would bring the packages that this one lacks.
 */
export function judgeTests(ran: Ran, results: Results, install: string | undefined): Tried {
  const red = [
    ...withOutcome(results, "failed").map(({ seen }) => seen),
    ...filesWith(results, "failed").map(([, seen]) => seen),
  ];
  const isGreen = results.command.outcome === "passed" && red.length === 0;
  if (isGreen || ran.ending === "stopped" || ran.ending === "missing") return judge(ran, install);
  if (results.tests.size > 0 && results.command.outcome !== "failed") {
    return {
      outcome: "red",
      why: `has ${counted(red.length, "failure")} already. A test that fails before a change does not block it`,
    };
  }
  if (red.some(({ message }) => NOT_IMPORTED.test(message))) return missing(ran, install);
  // In a copy, a runner is made to exit 0 so that the rest of the command runs.
  const tried = judge(ran.ending === "passed" ? { ...ran, ending: "failed", note: "its runner fails" } : ran, install);
  return tried.outcome === "failed" && NO_TESTS.test(ran.output)
    ? { outcome: "red", why: "finds no tests yet" }
    : tried;
}

export function judgeLint(ran: Ran, edited: string[], install: string | undefined): Tried {
  // A package manager may bring its lock file up to date before it runs anything.
  const sources = edited.filter((path) => !/[.-]lock(\.\w+)?$|\bgo\.sum$/.test(path));
  return sources.length > 0
    ? { outcome: "rewrites", why: `rewrites files (${listed(sources, 3)})` }
    : judge(ran, install);
}

function judge(ran: Ran, install: string | undefined): Tried {
  const { ending, note, output } = ran;
  if (ending === "passed") return { outcome: "passed", why: "passed" };
  if (ending === "stopped") return { outcome: "untried", why: "did not end in the time that init gives it" };
  if (install || ending === "missing" || NOT_FOUND.test(output) || NOT_FETCHED.test(output))
    return missing(ran, install);
  return { outcome: "failed", why: `fails on the project as it is (${note})`, output };
}

function missing({ output }: Ran, install: string | undefined): Tried {
  return install
    ? { outcome: "missing", why: `cannot run until the dependencies are installed (${install})` }
    : { outcome: "missing", why: "cannot run, since something that it needs is not installed", output };
}
