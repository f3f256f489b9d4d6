// The tests that passed on a commit before any agent began. If one of them later fails on the old code too, something
// else on the machine is in its way, such as another job's server, and that must not excuse it.
import { dirname } from "node:path";
import { localFolder } from "../git/repository.ts";
import { readDisposable, writeDisposable } from "../system/files.ts";
import { sha256 } from "../system/hashes.ts";
import { keepNewest } from "../system/temp-folder.ts";
import type { Finding, Report } from "./report.ts";
import type { Project } from "./request.ts";
import { type Results, type Test, withOutcome } from "./results.ts";

const MOST_KEPT = 10;
const NOTE =
  "passed before the work began, and now fails on the old code too; so it is not known whether the change breaks it";

export function notePassedAlone(project: Project, results: Results): void {
  writeDisposable(fileFor(project), JSON.stringify(withOutcome(results, "passed").map(digest)));
  keepNewest(dirname(fileFor(project)), MOST_KEPT);
}

export function withoutFalseExcuses(project: Project, report: Report): Report {
  const passed = new Set(readDisposable<string[]>(fileFor(project)));
  const isFalse = ({ kind, tests = [] }: Finding): boolean =>
    kind === "already_failing" && tests.some((test) => passed.has(digest(test)));
  const findings = report.findings.map((one) => (isFalse(one) ? { ...one, kind: "unverified", note: NOTE } : one));
  return { ...report, findings };
}

function fileFor({ repo, head }: Project): string {
  return localFolder(repo, "passed-alone", `${head}.json`);
}

/** A test's name may hold a secret. */
function digest({ key }: Test): string {
  return sha256(key).slice(0, 12);
}
