// Which runs left which content, archived or not. It holds only hashes, so a caller must load a run to confirm a match.

import type { Repository } from "../git/repository.ts";
import type { Entry, PathState, RunEvent } from "../run/events.ts";
import { shortKey } from "../system/fast/ids.ts";
import { readIndex } from "./tip-index.ts";

export interface Lead {
  id: string;
  tip: string;
  /** When the run last changed, in milliseconds since 1970. */
  ended: number;
  /** The `entryKey` of what the run left at the path, and of what its base had there. */
  to: string;
  base: string;
}

const FEW_PATHS = 20;

/** For each of these paths, the runs that finished with a change to it. */
export async function leadsFor(repo: Repository, paths: readonly string[]): Promise<Map<string, Lead[]>> {
  const { runs } = await readIndex(repo, { file: "changes", fromEvents: rowFor }, "every run");
  const leads = new Map<string, Lead[]>(paths.map((path) => [shortKey(path), []]));
  // Most questions are about one path, and then no other edit is taken apart.
  const edit = new RegExp(`\\b(${leads.size > FEW_PATHS ? "\\w+" : [...leads.keys()].join("|")}):(\\w+):(\\w+)`, "g");
  for (const { id, tip, ended, edits } of runs) {
    for (let found = edit.exec(edits); found; found = edit.exec(edits)) {
      leads.get(found[1] ?? "")?.push({ id, tip, ended, to: found[2] ?? "", base: found[3] ?? "" });
    }
  }
  return new Map(paths.map((path) => [path, leads.get(shortKey(path)) ?? []]));
}

/** What the run changed, each time that it finished or reached a merge point. Any of those may be the one that was merged. */
export function finishedEdits(events: readonly RunEvent[]): PathState[] {
  return events.flatMap((event) => ("change" in event ? event.change : []));
}

export function entryKey(entry: Entry): string {
  return shortKey(entry ? `${entry.mode} ${entry.blob}` : "");
}

function rowFor(events: RunEvent[]): { ended: number; edits: string } {
  const edits = finishedEdits(events).map(
    ({ path, to, base }) => `${shortKey(path)}:${entryKey(to)}:${entryKey(base)}`,
  );
  return { ended: Date.parse(events.at(-1)?.at ?? ""), edits: [...new Set(edits)].join(" ") };
}
