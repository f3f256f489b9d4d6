// What a pull request says. Every word from an agent or a test goes through `text`, so none can mention or close anything.
import { OWN_RECHECK } from "../../app/agent/submit.ts";
import { code, text } from "../../github/markdown.ts";
import { concernText, findingsOf, placeOf, statementsText } from "../../run/findings.ts";
import { definitionOf } from "../../run/rules/task-gates.ts";
import { passed, RECHECK, type RunState, type TaskState, unlockedTasks } from "../../run/state.ts";
import { counted, listed, shortened, shortName } from "../../run/text.ts";

const [BEGIN, END] = ["<!-- tgp: this part is rewritten at each push -->", "<!-- tgp: end -->"];
// GitHub takes 65,536 characters.
const MOST = { entries: 20, entry: 300, reports: 6, report: 3000, whole: 60_000 };

/** What people have written above or below tgp's part stays. */
export function withOwnPart(body: string, own: string): string {
  const [from, to] = [body.indexOf(BEGIN), body.lastIndexOf(END)];
  const part = `${BEGIN}\n${own}\n${END}`;
  return from >= 0 && to > from
    ? body.slice(0, from) + part + body.slice(to + END.length)
    : `${body}\n\n${part}`.trim();
}

export function pullText(state: RunState, isVerified: boolean): string {
  const { tests, outdated, concerns } = findingsOf(state);
  const { proved = [], untested = [], already_failing = [], counts, statements } = tests ?? {};
  const reach = statementsText(statements);
  const parts = [
    state.issue?.number && `Closes #${state.issue.number}`,
    standingOf(state, isVerified),
    section(
      "Concerns",
      concerns.map(
        (one) =>
          `${entry(concernText(one))}${one.accepted_by ? ` (accepted by ${text(shortName(one.accepted_by))})` : ""}`,
      ),
    ),
    section(
      "Overridden",
      state.overrides.map(({ task, by, reason }) => `${code(task)}, by ${text(shortName(by))}: ${entry(reason)}`),
    ),
    "### Proofs",
    proved.length > 0
      ? `These tests fail on the old code and pass on the new.\n\n${bullets(proved.map(entry), counts?.proved)}`
      : "No test proves this change.",
    outdated && "The tests last ran on other files.",
    counts && `${counted(counts.passed, "test")} passed${reach ? `, and ${reach}` : ""}.`,
    section(
      "Untested lines",
      untested.map((one) => `${code(placeOf(one))}: ${entry(one.note)}`),
      statements?.untested,
    ),
    section("Failing before this change too", already_failing.map(entry), counts?.already_failing),
    "### The cause and the change, as the agent reports them",
    ...reportsOf(state),
  ];
  return shortened(parts.filter(Boolean).join("\n\n"), MOST.whole);
}

function standingOf(state: RunState, isVerified: boolean): string {
  const run = `Run ${code(state.id)}`;
  const waiting = state.status === "open" && state.tasks.find(({ status }) => status === "awaiting_approval");
  if (waiting) {
    // A recheck may go on to a person with a gate that failed, and an override passes none.
    const hasFailed = waiting.evaluated?.results.some((result) => result.type !== "manual" && passed(result) === false);
    const gates = hasFailed || state.overrides.length > 0 ? "has not passed all its gates" : "has passed its gates";
    return `${run} ${gates}, and waits for approval: \`tgp approve ${state.id}\``;
  }
  const approvers = [
    ...new Set(state.rulings.filter(({ type }) => type === "approved").map(({ by }) => shortName(by))),
  ];
  const verdict = isVerified ? "and this branch verifies" : "but this branch has other commits that are not verified";
  const approval = approvers.length > 0 ? `Approved by ${text(listed(approvers))}.` : "No approval was given.";
  return `${run} is finished, ${verdict}. ${approval}`;
}

/** The latest first, since that sums up the others. */
function reportsOf(state: RunState): string[] {
  const isAgents = (task: TaskState): boolean =>
    !definitionOf(state, task).auto && !(task.id === RECHECK && task.report?.result === OWN_RECHECK);
  const tasks = unlockedTasks(state).filter((task) => task.report && isAgents(task));
  return tasks
    .slice(-MOST.reports)
    .reverse()
    .map(({ id, report }) => {
      const lines = shortened(report?.result ?? "", MOST.report).split("\n");
      return `${code(id)}\n${lines.map((line) => `> ${text(line)}`).join("\n")}`;
    });
}

function section(title: string, lines: string[], count?: number): string | false {
  return lines.length > 0 && `### ${title}\n\n${bullets(lines, count)}`;
}

function bullets(lines: string[], count = lines.length): string {
  const shown = lines.slice(0, MOST.entries);
  return [...shown, ...(count > shown.length ? [`and ${count - shown.length} more`] : [])]
    .map((line) => `- ${line}`)
    .join("\n");
}

function entry(value: string): string {
  return text(shortened(value, MOST.entry));
}
