// From what a caller typed to a report that gates can judge.
import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { TgpError } from "../../run/errors.ts";
import type { Report } from "../../run/events.ts";
import { assertWithin } from "../../run/limits.ts";
import { listed } from "../../run/text.ts";
import { reportNeeds } from "../../run/views/instructions.ts";
import type { Task } from "../../run/workflow.ts";
import type { Input } from "../table/commands.ts";
import { pathReader, type Whereabouts } from "./claimed-paths.ts";
import { malformed, parseReportFile } from "./report-file.ts";

export function readReport(input: Input<"done">, task: Task, place: Whereabouts, { dry }: { dry: boolean }): Report {
  const file = input.report === undefined ? {} : parseReportFile(input.report);
  const claims = [file.changed_files, input.changed_files, file.artifacts, input.artifacts];
  assertWithin("changedPaths", claims.flat().length, "Paths in the report", "Split the change.");
  if (holdsNul([file, input.result, input.outputs, claims])) throw malformed("The report holds a NUL character.");
  const given = (lists: (string[] | undefined)[]): string[] =>
    lists.flatMap((list) => list ?? []).filter((path) => path.trim() !== "");
  const read = pathReader(given(claims), place);
  const paths = (...lists: (string[] | undefined)[]): string[] => [...new Set(given(lists).flatMap(read))];
  const report: Report = {
    result: (input.result ?? file.result ?? "").trim(),
    outputs: { ...file.outputs, ...input.outputs },
    artifacts: paths(file.artifacts, input.artifacts),
    changed_files: paths(file.changed_files, input.changed_files),
    approved: file.approved,
    blocking: file.blocking,
    findings: file.findings,
  };
  assertSizes(report);
  if (!dry) assertComplete(report, task, place);
  return report;
}

/** JSON spells it \u0000, behind a backslash that is not itself escaped. */
function holdsNul(value: unknown): boolean {
  return /(?<!\\)(\\\\)*\\u0000/.test(JSON.stringify(value));
}

function assertSizes(report: Report): void {
  const hint = "Put the bulk in a file, and name that as an artifact.";
  assertWithin("textBytes", Buffer.byteLength(report.result), "The result", hint);
  assertWithin("outputs", Object.keys(report.outputs).length, "Outputs", hint);
  for (const [key, value] of Object.entries(report.outputs)) {
    if (!/^[\p{L}\p{N}_][\p{L}\p{N}_.-]{0,99}$/u.test(key) || key === "__proto__") {
      throw new TgpError("BAD_OUTPUT", `"${key}" cannot name an output.`, "Use letters, digits, _ . and -");
    }
    assertWithin("outputBytes", Buffer.byteLength(value), `The output ${key}`, hint);
  }
  const verdict = JSON.stringify([report.blocking, report.findings]);
  assertWithin("reportBytes", Buffer.byteLength(verdict), "The verdict", hint);
}

function assertComplete(report: Report, task: Task, { workdir }: Whereabouts): void {
  const again = "Report again as the task's report_with shows. This cost no attempt.";
  if (report.result === "") {
    throw new TgpError("RESULT_REQUIRED", "The report has no result: say what you did, with evidence.", again);
  }
  const missing = task.outputs.filter(
    (key) => !Object.hasOwn(report.outputs, key) || report.outputs[key]?.trim() === "",
  );
  if (missing.length > 0) {
    throw new TgpError("OUTPUT_REQUIRED", `Task ${task.id} needs a value for the output ${listed(missing)}.`, again);
  }
  if (reportNeeds(task).verdict && report.approved === undefined) {
    throw malformed(`Task ${task.id} needs a verdict, and the report does not say whether it is approved.`);
  }
  // Where a gate looks at the artifacts, a missing one is for the gates to judge.
  if (reportNeeds(task).artifacts) return;
  const absent = report.artifacts.filter((path) => !existsSync(resolve(workdir, path)));
  if (absent.length > 0) {
    throw new TgpError("ARTIFACT_NOT_FOUND", `No such artifact in ${workdir}: ${listed(absent)}.`, again);
  }
}
