import * as z from "zod/mini";
import { renamesAmong } from "../../git/diff.ts";
import type { Repository } from "../../git/repository.ts";
import { whatHappened } from "../../run/change.ts";
import { changeOf } from "../change.ts";
import { locate } from "../files.ts";
import { type ChangedPath, defineGate, failed, orNothing, passed } from "../gate.ts";
import { optional } from "../keys.ts";

export const diffMatchesClaims = defineGate({
  name: "diff_matches_claims",
  summary:
    "Every changed path is claimed, as a changed file or an artifact, and every claimed file did change. A renamed file may be claimed by its new name alone.",
  config: () =>
    z.strictObject({
      since: optional(
        z.enum(["stage", "run"]),
        "With `run`, a file that an earlier task changed may be claimed again. Default: `stage`.",
      ),
    }),
  readsDiff: true,
  readsReport: true,
  label: () => "the files reported as changed are exactly those that changed",
  check: ({ since }, context) => {
    const { repo, own, stage, wasRewritten } = changeOf(context);
    const claims = new Set(context.report.changed_files);
    const artifacts = new Set(context.report.artifacts);
    const changed = new Map([...stage, ...own].map((change) => [change.path, change]));
    if (since === "run" && [...claims].some((path) => !changed.has(path))) {
      for (const change of changeOf(context).run) if (!changed.has(change.path)) changed.set(change.path, change);
    }
    const ofClaims = [...claims].map((path) => {
      const change = changed.get(path);
      if (change) return passed(path, `claimed and ${whatHappened(change)}`);
      if (wasRewritten?.(path)) return passed(path, "claimed, and rewritten by a gate's command");
      return failed(path, `claimed, but ${whyNotChanged(context.workdir, path)}`);
    });
    const rest = own.filter(({ path }) => !claims.has(path));
    const newNames = rest.some(({ to }) => !to) ? renamedTo(repo, [...changed.values()]) : new Map<string, string>();
    const ofTheRest = rest.map((change) => {
      const newName = newNames.get(change.path);
      if (newName !== undefined && claims.has(newName))
        return passed(change.path, `renamed to ${newName}, which is claimed`);
      return artifacts.has(change.path)
        ? passed(change.path, `declared as an artifact and ${whatHappened(change)}`)
        : failed(change.path, `${whatHappened(change)}, but not claimed`);
    });
    return { checks: orNothing([...ofClaims, ...ofTheRest], "diff", "nothing claimed and nothing changed") };
  },
});

function renamedTo(repo: Repository, changes: ChangedPath[]): Map<string, string> {
  const pathAt = (index: number): string => changes[index]?.path ?? "";
  return new Map([...renamesAmong(repo, changes)].map(([added, deleted]) => [pathAt(deleted), pathAt(added)]));
}

function whyNotChanged(workdir: string, path: string): string {
  const { stats } = locate(workdir, path);
  if (!stats) return "it does not exist, and this stage did not delete it";
  return stats.isDirectory() ? "it is a folder: claim each file" : "this stage did not change it, or git ignores it";
}
