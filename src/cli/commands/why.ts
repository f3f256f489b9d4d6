import { type RunBehind, type Why, why } from "../../app/reading/why.ts";
import type { How } from "../../app/reading/why-runs.ts";
import { dollars, duration, listed, oneLine, shortName } from "../../run/text.ts";
import { paragraphs } from "../paragraphs.ts";
import { paintState, warningLines } from "../pretty.ts";
import type { Handler, Style } from "../reply.ts";
import { concernLine, overrideLine } from "../rulings.ts";

const HOW: Record<How, string> = {
  exact: "exactly as the run left it",
  part: "one of several commits that make up the run's change",
  rebased: "the run's edit, on a trunk that had moved",
  earlier: "a later run in this commit went on from its work",
  named: "a trailer names the run, but this is not content that it finished with",
};

const MOST_REPORTS = 4;

export const handle: Handler<"why"> = async (caller, input) => {
  const answer = await why(caller, input);
  return {
    json: answer,
    pretty: (style) =>
      paragraphs([
        heading(answer, style),
        ...answer.runs.map((run) => runLines(run, style)),
        unexplainedLines(answer, style),
        warningLines(answer.warnings, style),
      ]),
  };
};

function heading({ path, line, commit }: Why, style: Style): string[] {
  const place = path === undefined ? undefined : oneLine(line === undefined ? path : `${path}:${line}`);
  if (!commit) return [`${place} is not committed. For the work under way: tgp status`];
  const { id, at, author, subject } = commit;
  return [
    ...(place ? [`${place} was last changed by`] : []),
    `${style.yellow(id.slice(0, 12))}  ${oneLine(subject, 100)}  ${style.dim(`${oneLine(author)}, ${at.slice(0, 10)}`)}`,
  ];
}

function runLines(run: RunBehind, style: Style): string[] {
  const field = (name: string, lines: string[]): string[] =>
    lines.map((line, index) => `  ${style.dim((index === 0 ? name : "").padEnd(10))} ${line}`);
  const decided = ({ task, by, at, note, signed }: RunBehind["approvals"][number]): string =>
    [`${shortName(by)} on ${at.slice(0, 10)}, at ${task}${signed ? " (signed)" : ""}`, oneLine(note, 300)]
      .filter(Boolean)
      .join(": ");
  // The first says what was found or planned, and the last ones what was done.
  const reports = run.reports.filter((_, index) => index === 0 || index > run.reports.length - MOST_REPORTS);
  const agents = run.agents.map(({ agent, ms, cost_usd }) =>
    [oneLine(agent), duration(ms), ...(cost_usd === undefined ? [] : [dollars(cost_usd)])].join(", "),
  );
  return [
    `${style.bold(oneLine(run.title, 100))}  ${style.dim(run.run_id)}  ${paintState(run.state, style)}`,
    ...field("match", [HOW[run.how]]),
    ...field("files", run.paths.length > 0 ? [oneLine(listed(run.paths))] : []),
    ...field(
      "reported",
      reports.map(({ task, result }) => `${style.dim(`${oneLine(task)}:`)} ${oneLine(result, 600)}`),
    ),
    ...field(
      "proved by",
      run.proving_tests.map((name) => oneLine(name, 100)),
    ),
    ...field("rejected", run.rejections.map(decided)),
    ...field("approved", run.approvals.length > 0 ? run.approvals.map(decided) : ["by nobody in the run"]),
    ...field("overridden", run.overrides.map(overrideLine)),
    ...field("concerns", run.concerns.map(concernLine)),
    ...field("worked by", agents),
    `  ${style.dim("→")} tgp log ${run.run_id}`,
  ];
}

function unexplainedLines({ commit, unexplained, runs }: Why, style: Style): string[] {
  if (!commit) return [];
  if (unexplained.length === 0) return runs.length === 0 ? ["This commit changes no file."] : [];
  const sync =
    runs.length === 0 ? [style.dim("If it ran in another clone, exchange runs with the remote first: tgp sync")] : [];
  return [`No finished run in this clone made this commit's change to ${oneLine(listed(unexplained))}.`, ...sync];
}
