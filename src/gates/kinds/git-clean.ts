import * as z from "zod/mini";
import { diffStaged } from "../../git/diff.ts";
import { entriesAt } from "../../git/objects.ts";
import { fromRoot, sameEntry } from "../../run/change.ts";
import { changeOf } from "../change.ts";
import { defineGate, failed, orNothing, passed } from "../gate.ts";

export const gitClean = defineGate({
  name: "git_clean",
  summary: "Nothing that the run changed is uncommitted.",
  config: () => z.strictObject({}),
  label: () => "the run's changes are committed",
  check: (_keys, context) => {
    const { repo, scope, head, run } = changeOf(context);
    const inRepository = run.map(({ path }) => fromRoot(scope, path));
    const committed = entriesAt(repo, head, inRepository);
    const staged = new Set(head ? diffStaged(repo, head).map(({ path }) => path) : []);
    const checks = run.map(({ path, to }) => {
      const full = fromRoot(scope, path);
      if (!sameEntry(to, committed.get(full) ?? null)) return failed(path, "has changes that are not committed");
      return staged.has(full)
        ? failed(path, "is committed, but something else is staged")
        : passed(path, "is committed");
    });
    return { checks: orNothing(checks, "change", "the run has changed nothing") };
  },
});
