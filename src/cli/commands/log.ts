import { log } from "../../app/reading/log.ts";
import { oneLine } from "../../run/text.ts";
import type { TimelineEntry } from "../../run/views/timeline.ts";
import { paintState } from "../pretty.ts";
import type { Handler, Style } from "../reply.ts";

export const handle: Handler<"log"> = async (caller, input) => {
  const timeline = await log(caller, input);
  const { title, run_id, state, events } = timeline;
  return {
    json: timeline,
    pretty: (style) =>
      [
        `${style.bold(oneLine(title))}  ${style.dim(run_id)}  ${paintState(state, style)}`,
        "",
        ...events.flatMap((entry) => lines(entry, style)),
      ].join("\n"),
  };
};

function lines({ at, task_id, headline, details, outcome }: TimelineEntry, style: Style): string[] {
  const paint = outcome ? { passed: style.green, failed: style.red, overridden: style.yellow }[outcome] : String;
  const time = style.dim(at.slice(0, 19).replace("T", " "));
  return [
    `${time}  ${task_id ? `${style.bold(oneLine(task_id))}: ` : ""}${paint(headline)}`,
    ...details.map((line) => `${" ".repeat(21)}${line}`),
  ];
}
