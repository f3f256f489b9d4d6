// `tgp approve` with no run: goes through all that waits for a person, one after another.
import { status } from "../../app/agent/next.ts";
import { type Caller, openContext } from "../../app/call/context.ts";
import { personCalling } from "../../app/call/person.ts";
import { retry } from "../../app/people/controls.ts";
import { approve } from "../../app/people/rulings.ts";
import { takeWaitingRuns } from "../../app/reading/waiting-runs.ts";
import type { Input } from "../../app/table/commands.ts";
import { TgpError } from "../../run/errors.ts";
import { counted, indented, listed, oneLine } from "../../run/text.ts";
import { readCatalog } from "../../store/catalog.ts";
import { write } from "../../system/fast/output.ts";
import { paragraphs } from "../paragraphs.ts";
import { paintState, prettyRefusal, warningLines } from "../pretty.ts";
import { EXIT, type Reply, type Style, type Terminal } from "../reply.ts";
import { askLine, terminalReviewer } from "../reviewer.ts";
import { afterRuling, type Ruled } from "./ruled.ts";

export async function approveAll(caller: Caller, input: Input<"approve">, terminal: Terminal): Promise<Reply> {
  const { context } = openContext(caller);
  personCalling(context, "approve");
  if (input.note !== undefined) throw new TgpError("USAGE", "--note is for one run.", "Name it: tgp approve <run>");
  const warnings = await takeWaitingRuns(caller);
  const asks = caller.interactive && !input.yes;
  const waiting = (await readCatalog(context.repo)).runs
    .map(({ summary }) => summary)
    .filter(({ awaiting, state, branch }) => awaiting || (asks && branch && state === "blocked"))
    .reverse();
  if (!asks && !input.yes && waiting.length > 0) {
    const message = `No terminal is there to ask about ${listed(waiting.map(({ run_id }) => run_id))}.`;
    throw new TgpError("USAGE", message, "Name one: tgp approve <run>. Or approve them all unseen, with --yes.");
  }

  const runs: Ruled[] = [];
  const screen = terminal.pretty ? 1 : 2;
  for (const [index, { run_id, awaiting, branch }] of waiting.entries()) {
    const heading = [`${index + 1} of ${waiting.length}`, run_id, branch].filter(Boolean).join("  ");
    write(screen, `${terminal.style.dim(`── ${oneLine(heading)}`)}\n`);
    let ruled = awaiting ? undefined : await answer(caller, run_id, terminal);
    for (const task_id of awaiting ?? []) {
      ruled = await approve(caller, { run_id, task_id }, terminalReviewer(caller, input, terminal, "Approve"));
    }
    if (ruled?.error?.code === "INTERRUPTED") ruled = await status(caller, { run_id });
    if (ruled) runs.push(await afterRuling(caller, ruled));
  }
  return {
    json: { tgp: 1, runs, warnings: warnings.length > 0 ? warnings : undefined },
    pretty: (style) => summaryOf(runs, warnings, style),
    exit: runs.some(({ error }) => error) ? EXIT.refused : EXIT.ok,
  };
}

/** Shows why a driven run is blocked, which may be its agent's question. */
async function answer(caller: Caller, run_id: string, terminal: Terminal): Promise<Ruled> {
  const standing = await status(caller, { run_id });
  const task = standing.tasks.find((one) => one.status === "failed");
  if (!task) return standing;
  const gates = (task.last_gate ?? []).map(({ label, detail }) => `${label}: ${detail}`);
  const why = indented([task.error, ...gates].join("\n"), "  ");
  const question = `${terminal.style.bold(oneLine(standing.title))}\nTask ${task.task_id} has stopped:\n${why}\n\nYour answer for its agent (none leaves it): `;
  const note = await askLine(caller, terminal, question);
  return note ? retry(caller, { run_id, task_id: task.task_id, note }) : standing;
}

function summaryOf(runs: Ruled[], warnings: string[], style: Style): string {
  if (runs.length === 0) return paragraphs([warningLines(warnings, style), ["Nothing waits for you."]]);
  const lines = runs.flatMap(({ state, title, branch, run_id, verified, error }) => [
    [
      paintState(state, style, "awaiting approval".length),
      oneLine(title, 60),
      style.dim(oneLine(branch ?? run_id)),
      verified && style.green("verified"),
    ]
      .filter(Boolean)
      .join("  "),
    ...(error ? [prettyRefusal(error, style)] : []),
  ]);
  const open = runs.filter(({ state, branch }) => branch && state === "work").length;
  const next =
    open > 0 ? [`${style.dim("→")} tgp tend  ${style.dim(`gives ${counted(open, "run")} back to an agent`)}`] : [];
  return paragraphs([lines, warningLines([...warnings, ...runs.flatMap((run) => run.warnings ?? [])], style), next]);
}
