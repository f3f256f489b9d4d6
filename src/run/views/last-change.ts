import { sameEntry } from "../change.ts";
import type { PathState, RunEvent } from "../events.ts";

/** What the run last finished with that its base did not have yet. */
export function lastChange(
  events: readonly RunEvent[],
): { base: string | null; at: string; change: PathState[] } | undefined {
  const isNew = ({ to, base }: PathState): boolean => !sameEntry(to, base);
  const end = events.filter((event) => "change" in event).findLast(({ change }) => change.some(isNew));
  return end && { base: end.base, at: end.at, change: end.change.filter(isNew) };
}
