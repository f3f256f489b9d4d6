// A verify report for GitHub Actions: annotations, the log, the job summary and the step's outputs.

import { randomUUID } from "node:crypto";
import { appendFileSync } from "node:fs";
import type { Refusal } from "../../run/errors.ts";
import { oneLine } from "../../run/text.ts";
import type { Env } from "../../system/environment.ts";
import { findingsIn } from "../../verify/report/outline.ts";
import type { VerifyReport } from "../../verify/report/report.ts";
import { markdownReport } from "./markdown.ts";

// The runner keeps no more than these of each kind, of each annotation, and of a summary.
const MOST_ANNOTATIONS = 10;
const MOST_CHARACTERS = 4000;
const SUMMARY_BYTES = 1_000_000;

/** Writes the summary and the outputs, and gives what goes to the log. */
export function publishToGithub(report: VerifyReport, log: string, env: Env): string {
  const runs = report.runs.filter(({ used }) => used).map(({ run_id }) => run_id);
  writeJobFiles(env, markdownReport(report), `ok=${report.ok}\nruns=${runs.join(" ")}\n`);
  const found = findingsIn(report).filter(({ word }) => word !== "proved by" && word !== "overall");
  const notes = (isUntested: boolean): Annotation[] =>
    found
      .filter(({ word }) => (word === "untested") === isUntested)
      .map(({ word, text, file, line }) => ({ file, line, title: `tgp ${word}`, lines: [text] }));
  return [
    inert(log),
    ...annotations("warning", [
      ...notes(false),
      ...report.warnings.map((warning) => ({ title: "tgp", lines: [warning] })),
    ]),
    // As another kind, so that they cannot crowd out a concern.
    ...annotations("notice", notes(true)),
    ...annotations(
      "error",
      report.problems.map(({ code, message, hint, path }) => ({
        file: path,
        title: `tgp ${code}`,
        lines: [message, hint],
      })),
    ),
  ].join("\n");
}

export function writeJobFiles(env: Env, summary: string, outputs: string): void {
  if (env.GITHUB_STEP_SUMMARY) appendFileSync(env.GITHUB_STEP_SUMMARY, `${fitted(summary)}\n`);
  if (env.GITHUB_OUTPUT) appendFileSync(env.GITHUB_OUTPUT, outputs);
}

export interface Annotation {
  file?: string;
  line?: number;
  title: string;
  lines: string[];
}

export function annotations(kind: string, all: Annotation[]): string[] {
  return all
    .slice(0, MOST_ANNOTATIONS)
    .map(({ file, line, title, lines }) => annotation(kind, { file, line: line?.toString(), title }, lines));
}

export function githubRefusal({ code, message, hint }: Refusal): string {
  return annotation("error", { title: `tgp ${code}` }, [message, hint]);
}

/** The runner obeys commands anywhere in a log, so they are switched off around text that others wrote. */
export function inert(text: string): string {
  const token = randomUUID();
  return `::stop-commands::${token}\n${text}\n::${token}::`;
}

function annotation(kind: string, properties: Record<string, string | undefined>, lines: string[]): string {
  const pairs = Object.entries(properties).flatMap(([name, value]) =>
    value === undefined ? [] : `${name}=${escaped(oneLine(value), /[%:,]/g)}`,
  );
  const message = lines.map((line) => oneLine(line, MOST_CHARACTERS / lines.length)).join("\n");
  return `::${kind} ${pairs.join(",")}::${escaped(message, /[%\n]/g)}`.replaceAll("##[", "## [");
}

function escaped(text: string, special: RegExp): string {
  return text.replace(
    special,
    (character) => `%${character.charCodeAt(0).toString(16).toUpperCase().padStart(2, "0")}`,
  );
}

/** A summary over the limit is dropped whole, so it is cut at a line instead. */
function fitted(markdown: string): string {
  const bytes = Buffer.from(markdown);
  if (bytes.length <= SUMMARY_BYTES) return markdown;
  return `${bytes.subarray(0, bytes.lastIndexOf("\n", SUMMARY_BYTES))}\n\nThe rest is too long for a job summary.`;
}
