// From what a caller typed to a report that gates can judge.

import { existsSync } from "node:fs";
import { basename, dirname, isAbsolute, join, resolve } from "node:path";
import * as z from "zod/mini";
import { TgpError } from "../../run/errors.ts";
import type { Report } from "../../run/events.ts";
import { assertWithin } from "../../run/limits.ts";
import { listed } from "../../run/text.ts";
import { reportNeeds } from "../../run/views/instructions.ts";
import type { Task } from "../../run/workflow.ts";
import { isThere } from "../../system/files.ts";
import { parseKeepingNumbers } from "../../system/json.ts";
import { isInside, realPath, routeFrom } from "../../system/paths.ts";
import type { Input } from "../table/commands.ts";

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

export interface Whereabouts {
  workdir: string;
  cwd: string;
  /** What the stage has changed. It takes a snapshot, so it is asked only about a path that can be read in two ways. */
  changed: () => ReadonlySet<string>;
}

/**
 * Gives the function from a path as the caller typed it to one relative to the workdir.
 * `all` is every path of the report: most of them show from which folder the caller wrote the rest.
 */
function pathReader(all: string[], { workdir, cwd, changed }: Whereabouts): (typed: string) => string[] {
  let known: ReadonlySet<string> | undefined;
  const hasChanged = (path: string): boolean => {
    known ??= changed();
    return known.has(path);
  };
  const exists = (path: string): boolean => isThere(resolve(workdir, path));
  const isKnown = (path: string): boolean => exists(path) || hasChanged(path);
  const hits = (folder: string): number => all.filter((typed) => hasChanged(locate(typed, folder, workdir))).length;
  const folders = realPath(cwd) === realPath(workdir) ? [workdir] : [workdir, cwd].sort((a, b) => hits(b) - hits(a));

  const read = (typed: string): string => {
    const [first = typed, ...others] = new Set(folders.map((folder) => locate(typed, folder, workdir)));
    if (others.length === 0) return first;
    return [first, ...others].find(hasChanged) ?? [first, ...others].find(exists) ?? locate(typed, workdir, workdir);
  };
  return (typed) => {
    const whole = read(typed);
    if (!/[,\s]/.test(typed) || isKnown(whole)) return [whole];
    // Agents also give several paths as one word.
    const lists = [/\s*[,\n]\s*/, /[,\s]+/].map((gap) => typed.trim().split(gap).filter(Boolean).map(read));
    return lists.find((paths) => paths.every(isKnown)) ?? lists.find((paths) => paths.some(isKnown)) ?? [whole];
  };
}

function locate(typed: string, folder: string, workdir: string): string {
  const path = resolve(folder, typed);
  if (isInside(workdir, path)) return routeFrom(workdir, path);
  // Either may have been reached through a link. The last name is not followed, since a link is a file to git.
  const realWorkdir = realPath(workdir);
  const real = join(realPath(dirname(path)), basename(path));
  return isInside(realWorkdir, real) || !isAbsolute(typed) ? routeFrom(realWorkdir, real) : typed;
}

/** Its messages are stored, so they name fields and never quote the file. */
function parseReportFile(text: string): Partial<Report> {
  let data: unknown;
  try {
    data = JSON.parse(text);
  } catch (error) {
    throw malformed(`The report file ${whyNotJson(text, error)}.`);
  }
  const parsed = reportFile().safeParse(withoutNulls(data));
  if (parsed.success) {
    const asWritten = z.object({ outputs: outputs() }).safeParse(parseKeepingNumbers(text));
    return { ...parsed.data, ...asWritten.data };
  }
  const problems = parsed.error.issues.slice(0, 5).map(problemOf);
  throw malformed(`The report is malformed: ${problems.join("; ")}.`);
}

function whyNotJson(text: string, error: unknown): string {
  if (text.trim() === "") return "is empty";
  if (text.includes("\0")) return "is not UTF-8";
  const offset = /position (\d+)/.exec(String(error))?.[1];
  return offset ? `is not valid JSON (line ${text.slice(0, Number(offset)).split("\n").length})` : "is not valid JSON";
}

/** Agents write null for a field that they have nothing for. */
function withoutNulls(data: unknown): unknown {
  if (typeof data !== "object" || data === null || Array.isArray(data)) return data;
  return Object.fromEntries(Object.entries(data).filter(([, value]) => value !== null));
}

function problemOf(issue: z.core.$ZodIssue): string {
  if (issue.code === "unrecognized_keys") return `unknown field ${issue.keys.slice(0, 5).join(", ").slice(0, 200)}`;
  const field = issue.path.join(".").slice(0, 200) || "the report";
  return issue.code === "invalid_type" ? `${field} must be of type ${issue.expected}` : `${field} must be text`;
}

function reportFile(): z.ZodMiniType<Partial<Report>> {
  const strings = z.array(z.string());
  return z.partial(
    z.strictObject({
      result: z.string(),
      outputs: outputs(),
      artifacts: strings,
      changed_files: strings,
      approved: z.boolean(),
      blocking: strings,
      findings: z.array(z.object({ requirement: z.string(), met: z.boolean() })),
    }),
  );
}

function outputs(): z.ZodMiniType<Report["outputs"]> {
  const scalar = z.pipe(z.union([z.string(), z.number(), z.boolean()]), z.transform(String));
  const list = z.pipe(
    z.array(scalar),
    z.transform((items) => JSON.stringify(items)),
  );
  return z.record(z.string(), z.union([scalar, list]));
}

function malformed(message: string): TgpError {
  return new TgpError(
    "REPORT_INVALID",
    message,
    "Report again as the task's report_with shows; this cost no attempt. " +
      "The fields: result (text), outputs ({key: text}), artifacts and changed_files ([path]), " +
      "and for a verdict approved (true or false), blocking ([text]) and findings ([{requirement, met}]).",
  );
}
