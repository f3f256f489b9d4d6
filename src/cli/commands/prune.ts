import { type Pruned, prune } from "../../app/project/prune.ts";
import { counted, oneLine } from "../../run/text.ts";
import { warningLines } from "../pretty.ts";
import type { Handler } from "../reply.ts";

export const handle: Handler<"prune"> = async (caller, input) => {
  const pruned = await prune(caller, input);
  return {
    json: pruned,
    pretty: (style) =>
      [
        ...archivedLines(pruned),
        ...(pruned.cleared ?? []).map((what) => `Removed ${oneLine(what)}.`),
        freedLine(pruned),
        ...warningLines(pruned.warnings, style),
      ].join("\n"),
  };
};

function archivedLines({ archived, remote, remote_refs }: Pruned): string[] {
  if (archived === undefined) return [];
  if (archived === 0 && !remote_refs) return ["Nothing to archive: no other run ended that long ago."];
  const there =
    remote === undefined
      ? "in this clone"
      : `here, and ${oneLine(remote)} has ${counted(remote_refs ?? 0, "ref")} fewer`;
  return [`Archived ${counted(archived, "run")} ${there}. They still open and verify; to list them: tgp runs --all`];
}

function freedLine({ freed_bytes, runs, leftovers }: Pruned): string {
  const parts = [
    ...(runs > 0 ? [`the snapshots and logs of ${counted(runs, "ended run")}`] : []),
    ...(leftovers > 0 ? [counted(leftovers, "leftover")] : []),
  ];
  const size = freed_bytes < 1e6 ? `${Math.ceil(freed_bytes / 1e3)} kB` : `${(freed_bytes / 1e6).toFixed(1)} MB`;
  return parts.length > 0 ? `Freed ${size}: ${parts.join(", and ")}. Every run's record is kept.` : "Nothing to free.";
}
