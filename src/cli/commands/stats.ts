import { type Latest, type Stats, stats } from "../../app/reading/stats.ts";
import { counted, duration, listed, oneLine, percent } from "../../run/text.ts";
import { BLOCK_CAUSES, type StatsTable, statsTables } from "../../run/views/stats-tables.ts";
import type { Block } from "../../run/views/tally.ts";
import { columns } from "../columns.ts";
import { paragraphs } from "../paragraphs.ts";
import { warningLines } from "../pretty.ts";
import type { Handler, Style } from "../reply.ts";
import { concernLine, overrideLine } from "../rulings.ts";

const MOST_ROWS = 10;
const MOST_LISTED = 5;

export const handle: Handler<"stats"> = async (caller, input) => {
  const figures = await stats(caller, input);
  return {
    json: figures,
    pretty: (style) =>
      paragraphs([
        ...(figures.runs === 0 ? [[nothing(figures)]] : [overview(figures, style)]),
        ...statsTables(figures).map((one) => table(one, style)),
        list(
          "Finished, but not merged",
          figures.merges.not_merged,
          ({ at }) => `finished on ${at.slice(0, 10)}`,
          style,
        ),
        list("Blocked", figures.blocks, blockLine, style),
        list("Overrides", figures.overrides, overrideLine, style),
        list("Concerns", figures.concerns, concernLine, style),
        warningLines(figures.warnings, style),
      ]),
  };
};

function nothing({ all_workflows, workflow }: Stats): string {
  if (all_workflows.length === 0) return "No runs in this clone. Get the remote's: tgp sync";
  if (workflow === null || all_workflows.includes(workflow)) return "No run started in that time.";
  return `No run followed ${oneLine(workflow)}. The runs here followed ${oneLine(listed(all_workflows))}.`;
}

function overview(figures: Stats, style: Style): string[] {
  const { runs, done, aborted, open, since, workflow, tried, first_try, rework, time, merges } = figures;
  const scope = `${workflow ? ` of ${oneLine(workflow)}` : ""}${since ? ` since ${since.slice(0, 10)}` : ""}`;
  const line = (name: string, text: string): string => `${style.dim(name.padEnd(10))} ${text}`;
  const again = [
    counted(rework.failed_reports, "failed report"),
    `${rework.reworks} sent back`,
    `${rework.rejections} rejected`,
    counted(rework.rechecks, "recheck"),
  ];
  return [
    `${style.bold(`${counted(runs, "run")}${scope}`)}: ${done} done, ${aborted} aborted, ${open} open`,
    ...(tried > 0 ? [line("First try", `${percent(first_try, tried)} of ${counted(tried, "task")}`)] : []),
    line("Rework", again.join(", ")),
    ...(done > 0
      ? [
          line(
            "Working",
            `${duration(time.median_working_ms)} in the median finished run, ${duration(time.working_ms)} in all`,
          ),
          line("Waiting", `${duration(time.median_waiting_ms)} for a person, ${duration(time.waiting_ms)} in all`),
        ]
      : []),
    ...mergeWords(merges).map((words) => line("Merged", words)),
  ];
}

function mergeWords({ merged, not_merged, median_from_start_ms, median_from_end_ms }: Stats["merges"]): string[] {
  const finished = merged.total + not_merged.total;
  const times = `, typically ${duration(median_from_start_ms)} after the start and ${duration(median_from_end_ms)} after the end`;
  return finished > 0
    ? [`${merged.total} of ${counted(finished, "finished change")}${merged.total > 0 ? times : ""}`]
    : [];
}

function blockLine({ task, at, cause, detail }: Block): string {
  return `${oneLine(task)} on ${at.slice(0, 10)}, ${BLOCK_CAUSES[cause]}${detail && `: ${oneLine(detail, 100)}`}`;
}

function table({ title, head, rows }: StatsTable, style: Style): string[] {
  const shown = rows.slice(0, MOST_ROWS).map(({ cells }) => cells);
  const rest = rows.length > MOST_ROWS ? [style.dim(`and ${rows.length - MOST_ROWS} more: tgp stats --json`)] : [];
  return [...columns([title, ...head.slice(1)], shown, style), ...rest];
}

function list<Item>(title: string, { total, latest }: Latest<Item>, line: (item: Item) => string, style: Style) {
  if (total === 0) return [];
  return [
    style.bold(total > MOST_LISTED ? `${title}: the latest ${MOST_LISTED} of ${total}` : title),
    ...latest
      .slice(0, MOST_LISTED)
      .flatMap((item) => [`${oneLine(item.title, 80)}  ${style.dim(item.run_id)}`, `  ${line(item)}`]),
  ];
}
