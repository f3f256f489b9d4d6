// What a person let through, in one line each.
import type { StandingConcern } from "../run/concerns.ts";
import { listed, oneLine, shortName } from "../run/text.ts";
import type { Override } from "../run/views/tally.ts";

export function overrideLine({ task, by, at, reason, gates }: Override): string {
  const excused = gates.length > 0 ? ` (${oneLine(listed(gates, 3), 100)})` : "";
  return `${oneLine(task)}${excused}, by ${shortName(by)} on ${at.slice(0, 10)}: ${oneLine(reason, 100)}`;
}

export function concernLine({ item, note, accepted_by }: StandingConcern): string {
  const ruling = accepted_by === undefined ? "not accepted" : `accepted by ${shortName(accepted_by)}`;
  return `${oneLine(item, 80)}: ${oneLine(note, 100)} (${ruling})`;
}
