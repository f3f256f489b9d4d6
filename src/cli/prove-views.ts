// What `tgp prove` found, for a terminal, a pull request and a GitHub job.
import type { ProveReport } from "../app/reading/prove.ts";
import { code, text } from "../github/markdown.ts";
import { counted, indented, oneLine, shortened } from "../run/text.ts";
import type { Env } from "../system/environment.ts";
import { capped } from "../verify/report/outline.ts";
import { paragraphs } from "./paragraphs.ts";
import type { Style } from "./reply.ts";
import { annotations, inert, writeJobFiles } from "./verify/github.ts";
import { quoted } from "./verify/markdown.ts";

interface Line {
  word: string;
  said: string;
  output?: string;
  file?: string;
}

const MOST = { lines: 20, outputs: 5, outputLines: 12 };
const COLOURS: Record<string, keyof Style> = { broken: "red", "no proof": "red", "proved by": "green" };

export function prettyProof(report: ProveReport, style: Style): string {
  const line = ({ word, said, output }: Line): string =>
    `${style[COLOURS[word] ?? "yellow"](word)} ${oneLine(said, 500)}${output ? `\n${style.dim(indented(output, "  │ "))}` : ""}`;
  return paragraphs([
    [`${report.ok ? style.green("✓") : style.red("✗")} ${style.bold(headline(report))}`],
    ...groupsOf(report).map((lines) => capped(lines, MOST.lines, line, "")),
    [style.dim(method(report, oneLine))],
  ]);
}

export function markdownProof(report: ProveReport): string {
  const line = ({ word, said, output }: Line): string => `- **${word}** ${text(shortened(said, 500))}${quoted(output)}`;
  return paragraphs([
    [`## ${report.ok ? "✅" : "❌"} tgp: ${headline(report)}`],
    groupsOf(report).flatMap((lines) => capped(lines, MOST.lines, line, "- ")),
    [method(report, code)],
  ]);
}

export function githubProof(report: ProveReport, log: string, env: Env): string {
  writeJobFiles(env, markdownProof(report), `ok=${report.ok}\nproved=${report.proved.length}\n`);
  const errors = groupsOf(report)
    .flat()
    .filter(({ word }) => ["broken", "no proof", "concern"].includes(word))
    .map(({ word, said, output, file }) => ({
      file,
      title: `tgp ${word}`,
      lines: [said, ...(output ? [output] : [])],
    }));
  return [inert(log), ...annotations("error", errors)].join("\n");
}

function headline({ broken, concerns, proved, unproved }: ProveReport): string {
  const faults = [
    ...(broken.length > 0 ? [`${counted(broken.length, "test")} broken`] : []),
    ...(concerns.length > 0 ? [`${counted(concerns.length, "concern")} for a person`] : []),
  ];
  const proof =
    proved.length > 0
      ? `${counted(proved.length, "test")} ${proved.length === 1 ? "proves" : "prove"} the change`
      : "no test proves the change";
  if (unproved && faults.length === 0) return "No test proves the change";
  return `${faults.join(", ") || "Nothing is broken"}, and ${proof}`;
}

/** The worst first. */
function groupsOf(report: ProveReport): Line[][] {
  const short = (output: string | undefined, index: number): string | undefined =>
    index < MOST.outputs ? output?.trim().split("\n").slice(0, MOST.outputLines).join("\n") : undefined;
  const tests = (word: string, names: string[], on?: "new" | "old"): Line[] => {
    const failures = report.failures.filter((failure) => failure.on === on);
    return names.map((name, index) => {
      const { file, message } = failures[index] ?? {};
      const said = file && file !== name ? `${file} > ${name}` : name;
      return { word, said, file: file || undefined, output: on === "new" ? short(message, index) : undefined };
    });
  };
  return [
    tests("broken", report.broken, "new"),
    report.concerns.map(({ item, note, output }, index) => ({
      word: "concern",
      said: `${item}: ${note}`,
      output: short(output, index),
    })),
    report.unproved ? [{ word: "no proof", said: report.unproved }] : [],
    tests("proved by", report.proved, "old"),
    tests("already failing", report.already_failing),
    tests("flaky", report.flaky),
    report.warnings.map((said) => ({ word: "warning", said })),
  ];
}

function method({ command, base, passed, runner }: ProveReport, literal: (text: string) => string): string {
  const results =
    runner === null
      ? "No runner that tgp knows reported, so only exit codes were compared"
      : `${counted(passed, "test")} passed (${runner})`;
  return `Ran ${literal(command)} against ${base ? literal(base.slice(0, 12)) : "an empty base"}. ${results}.`;
}
