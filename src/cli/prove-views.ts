// What `tgp prove` found, for a terminal, a pull request and a GitHub job.
import type { ProveReport, ReportedTest } from "../app/checking/prove-report.ts";
import { code, text } from "../github/markdown.ts";
import { concernText, placeOf, statementsText } from "../run/findings.ts";
import { grouped } from "../run/maps.ts";
import { counted, indented, listed, oneLine, shortened } from "../run/text.ts";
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
  line?: number;
}

const MOST = { lines: 20, outputs: 5, firstLines: 10, lastLines: 4 };
const COLOURS: Record<string, keyof Style> = {
  broken: "red",
  "no proof": "red",
  "proved by": "green",
  overall: "dim",
  "not judged": "dim",
};

export function prettyProof(report: ProveReport, style: Style): string {
  const line = ({ word, said, output }: Line): string =>
    `${style[word === "no proof" && !report.unproved ? "dim" : (COLOURS[word] ?? "yellow")](word)} ${oneLine(said, 500)}${output ? `\n${style.dim(indented(output, "  │ "))}` : ""}`;
  return paragraphs([
    [`${markOf(report, style.green("✓"), style.yellow("!"), style.red("✗"))} ${style.bold(headline(report))}`],
    ...groupsOf(report).map((lines) => capped(lines, MOST.lines, line, "")),
    method(report, oneLine).map((said) => style.dim(said)),
  ]);
}

export function markdownProof(report: ProveReport): string {
  const line = ({ word, said, output }: Line): string => `- **${word}** ${text(shortened(said, 500))}${quoted(output)}`;
  return paragraphs([
    [`## ${markOf(report, "✅", "⚠️", "❌")} tgp: ${headline(report)}`],
    groupsOf(report).flatMap((lines) => capped(lines, MOST.lines, line, "- ")),
    [method(report, code).join(" ")],
  ]);
}

export function githubProof(report: ProveReport, log: string, env: Env): string {
  writeJobFiles(env, markdownProof(report), `ok=${report.ok}\nproved=${report.proved.length}\n`);
  const lines = groupsOf(report).flat();
  const annotated = (kind: string, ...words: (string | false)[]): string[] =>
    annotations(
      kind,
      lines
        .filter(({ word }) => words.includes(word))
        .map(({ word, said, output, file, line }) => ({
          file,
          line,
          title: `tgp ${word}`,
          lines: [said, ...(output ? [output] : [])],
        })),
    );
  const concernsFail = report.fail_on === "concern";
  return [
    inert(log),
    ...annotated("error", "broken", concernsFail && "concern", report.unproved !== undefined && "no proof"),
    ...annotated("warning", !concernsFail && "concern", "flaky", "untested"),
    ...annotated("notice", "proved by"),
  ].join("\n");
}

/** A call that passes with concerns, as --fail-on allows, gets no tick. */
function markOf({ ok, concerns }: ProveReport, clean: string, doubtful: string, failed: string): string {
  if (!ok) return failed;
  return concerns.length > 0 ? doubtful : clean;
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

/** JavaScript names the error above its stack, and Python below it. */
function bothEnds(output: string): string {
  const lines = output.trim().split("\n");
  const between = lines.length - MOST.firstLines - MOST.lastLines;
  if (between > 1) lines.splice(MOST.firstLines, between, "[…]");
  return lines.join("\n");
}

/** The worst first. */
function groupsOf(report: ProveReport): Line[][] {
  const short = (output: string | undefined, index: number): string | undefined =>
    index < MOST.outputs && output ? bothEnds(output) : undefined;
  const noticed = statementsText(report.statements);
  const messages = report.failures.filter(({ on }) => on === "new");
  const tests = (word: string, result: ReportedTest["result"]): Line[] => {
    const own = report.tests.filter((test) => test.result === result);
    return [...grouped(own, familyOf).values()].map(([first, ...others], index) => {
      const { test = "", group, file, line, note } = first ?? {};
      const name = others.length > 0 ? `${group ?? leafOf(test)} (${others.length + 1} cases)` : test;
      const message =
        result === "broken"
          ? messages.find((failure) => failure.test === test && failure.file === (file ?? ""))?.message
          : undefined;
      const said = `${file && file !== name && !name.startsWith("the test command") ? `${file} > ` : ""}${name}${result === "already_failing" ? "" : `: ${note}`}`;
      return { word, said, file, line, output: short(message, index) };
    });
  };
  return [
    tests("broken", "broken"),
    report.concerns.map(({ item, note, output, file, line }, index) => ({
      word: "concern",
      said: concernText({ item, note, file, line }),
      output: short(output, index),
      file,
      line,
    })),
    report.no_proof && report.broken.length === 0 ? [{ word: "no proof", said: `because ${report.no_proof}` }] : [],
    report.no_proof
      ? []
      : [...grouped(report.not_proofs, ({ note }) => note)].map(([note, same]) => ({
          word: "no proof",
          said: `${listed(
            same.map(({ test }) => test),
            3,
          )}: ${note}`,
        })),
    report.untested.map((one) => ({ word: "untested", said: `${placeOf(one)}: ${one.note}`, ...one })),
    report.unjudged.map(({ file, note }) => ({ word: "not judged", said: `${file}: ${note}` })),
    noticed ? [{ word: "overall", said: noticed }] : [],
    tests("proved by", "proved"),
    tests("already failing", "already_failing"),
    tests("flaky", "flaky"),
    report.warnings.map((said) => ({ word: "warning", said })),
  ];
}

/** The cases of one table have one function, and the classes that share a mixin's test have one line of one file. */
function familyOf({ file, line, test, group, note }: ReportedTest): string {
  return JSON.stringify([file, note, line ?? leafOf(group ?? test)]);
}

function leafOf(name: string): string {
  return name.replace(/^.* > /, "");
}

function method(
  { command, command_from, passed_over, base, passed, runner, test_files }: ProveReport,
  literal: (text: string) => string,
): string[] {
  const results =
    runner === null
      ? "No runner that tgp knows reported, so only exit codes were compared. For results test by test, name JUnit reports under junit in the config"
      : `${counted(passed, "test")} passed (${runner})`;
  return [
    ...passed_over.map(({ command, why }) => `Passed over ${literal(command)}, which ${literal(why)}.`),
    `Ran ${literal(command)} (from ${command_from.includes("/") ? literal(command_from) : command_from}) against ${base ? literal(base.slice(0, 12)) : "an empty base"}. ${results}.`,
    ...(test_files.length > 0
      ? [
          `Changed files taken as tests: ${listed(
            test_files.map((file) => literal(file)),
            5,
          )}.`,
        ]
      : []),
  ];
}
