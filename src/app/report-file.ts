import * as z from "zod/mini";
import { TgpError } from "../run/errors.ts";
import type { Report } from "../run/events.ts";

/** Its messages are stored, so they name fields and never quote the file. */
export function parseReportFile(text: string): Partial<Report> {
  let data: unknown;
  try {
    data = JSON.parse(text);
  } catch (error) {
    const offset = /position (\d+)/.exec(String(error))?.[1];
    const where = offset ? ` (line ${text.slice(0, Number(offset)).split("\n").length})` : "";
    const cause = text.trim() === "" ? "is empty" : text.includes("\0") ? "is not UTF-8" : `is not valid JSON${where}`;
    throw malformed(`The report file ${cause}.`);
  }
  // Agents write null for a field that they have nothing for.
  const isObject = typeof data === "object" && data !== null && !Array.isArray(data);
  const parsed = reportFile().safeParse(
    isObject ? Object.fromEntries(Object.entries(data ?? {}).filter(([, value]) => value !== null)) : data,
  );
  if (parsed.success) return parsed.data;
  const problems = parsed.error.issues.slice(0, 5).map((issue) => {
    if (issue.code === "unrecognized_keys") return `unknown field ${issue.keys.slice(0, 5).join(", ").slice(0, 200)}`;
    return `${issue.path.join(".").slice(0, 200) || "the report"} must be ${issue.code === "invalid_type" ? `of type ${issue.expected}` : "text"}`;
  });
  throw malformed(`The report is malformed: ${problems.join("; ")}.`);
}

function reportFile() {
  const strings = z.array(z.string());
  const scalar = z.pipe(z.union([z.string(), z.number(), z.boolean()]), z.transform(String));
  return z.partial(
    z.strictObject({
      result: z.string(),
      outputs: z.record(z.string(), scalar),
      artifacts: strings,
      changed_files: strings,
      approved: z.boolean(),
      blocking: strings,
      findings: z.array(z.object({ requirement: z.string(), met: z.boolean() })),
    }),
  );
}

export function malformed(message: string): TgpError {
  return new TgpError(
    "REPORT_INVALID",
    message,
    "Report again as the task's report_with shows; this cost no attempt. " +
      "The fields: result (text), outputs ({key: text}), artifacts and changed_files ([path]), " +
      "and for a verdict approved (true or false), blocking ([text]) and findings ([{requirement, met}]).",
  );
}
