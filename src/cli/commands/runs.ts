import type { Caller } from "../../app/call/context.ts";
import { type ListedRun, listRuns, type RunList } from "../../app/reading/runs.ts";
import type { Input } from "../../app/table/commands.ts";
import { counted, oneLine } from "../../run/text.ts";
import { paintState, warningLines } from "../pretty.ts";
import type { Handler, Style } from "../reply.ts";
import { overrideLine } from "../rulings.ts";

export const handle: Handler<"runs"> = async (caller, input) => {
  const list = await listWithWaiting(caller, input);
  const { runs, total, archived = 0, warnings } = list;
  return {
    json: list,
    pretty(style) {
      const width = runs.reduce((widest, { run_id }) => Math.max(widest, run_id.length), 0);
      const rows = runs.flatMap((run) => runLines(run, width, style));
      const how = isFiltered(input) ? "add --all" : "tgp runs --all";
      if (total === 0 && isFiltered(input)) rows.push("No run matches.");
      else if (total + archived === 0) rows.push("No runs yet. See what can be started: tgp workflows");
      if (total > runs.length) rows.push(style.dim(`and ${total - runs.length} older: ${how}`));
      if (archived > 0) rows.push(style.dim(`${counted(archived, "archived run")} left out: ${how}`));
      return [...rows, ...warningLines(warnings, style)].join("\n");
    },
  };
};

/** A caller who asks what waits for approval, or has no runs here, is probably a reviewer. So the remote is asked too. */
async function listWithWaiting(caller: Caller, input: Input<"runs">): Promise<RunList> {
  const here = await listRuns(caller, input);
  if (input.state !== "awaiting_approval" && (here.total > 0 || isFiltered(input))) return here;
  const troubles = await (await import("../../app/reading/waiting-runs.ts")).takeWaitingRuns(caller);
  const list = await listRuns(caller, input);
  return troubles.length > 0 ? { ...list, warnings: [...troubles, ...(list.warnings ?? [])] } : list;
}

function isFiltered({ state, template, since, by, overridden }: Input<"runs">): boolean {
  return [state, template, since, by, overridden].some(Boolean);
}

function runLines(run: ListedRun, width: number, style: Style): string[] {
  const { run_id, state, progress, updated_at, title, overrides = [], awaiting = [] } = run;
  const cells = [
    run_id.padEnd(width),
    paintState(state, style, "awaiting approval".length),
    `${progress.completed}/${progress.total}`.padStart(5),
    style.dim(updated_at.slice(0, 16).replace("T", " ")),
    oneLine(title, 60),
    ...(run.branch ? [style.dim(oneLine(run.branch))] : []),
  ];
  return [
    cells.join("  "),
    ...awaiting.map((task) => `  ${style.cyan("→")} tgp approve ${run_id} ${oneLine(task)}`),
    ...overrides.map((override) => `  ${style.yellow("overridden")} ${overrideLine(override)}`),
  ];
}
