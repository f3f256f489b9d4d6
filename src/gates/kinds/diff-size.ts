import * as z from "zod/mini";
import type { Check } from "../../run/events.ts";
import { listed } from "../../run/text.ts";
import { changeOf, EARLIER_LOST, lineChanges } from "../change.ts";
import { defineGate, failed } from "../gate.ts";
import { eitherOf, type Numeric, numberOf, optional, wholeNumber } from "../keys.ts";

export const diffSize = defineGate({
  name: "diff_size",
  summary: "The stage's diff is within both limits.",
  config: () =>
    z
      .strictObject({
        max_files: optional(wholeNumber(), "The most changed paths. A moved file counts as two."),
        max_lines: optional(wholeNumber(), "The most lines added plus lines removed. A file that only moved has none."),
      })
      .check(eitherOf("max_files", "max_lines")),
  readsDiff: true,
  precedesWork: ({ max_files, max_lines }) => [max_files, max_lines].some((limit) => String(limit) === "0"),
  label: ({ max_files, max_lines }) => {
    const limits = [max_files !== undefined && `${max_files} files`, max_lines !== undefined && `${max_lines} lines`];
    return `at most ${limits.filter(Boolean).join(" and ")} change`;
  },
  check: ({ max_files, max_lines }, context) => {
    const change = changeOf(context);
    const paths = change.own.map(({ path }) => path);
    const checks = max_files === undefined ? [] : [within("files", paths.length, max_files, ` (${listed(paths)})`)];
    if (max_lines === undefined) return { checks };
    const files = lineChanges(
      change,
      change.own.map((edit) => ({ ...edit, to: edit.typed ?? edit.to })),
    );
    const total = files.reduce((sum, { size, earlierLost }) => sum + (earlierLost ? 0 : size), 0);
    const unread = files.flatMap(({ path, unread, earlierLost }) =>
      earlierLost ? failed(path, unread ?? `its lines cannot be counted: ${EARLIER_LOST}`) : [],
    );
    return { checks: [...checks, within("lines", total, max_lines), ...unread] };
  },
});

function within(item: string, count: number, limit: Numeric, which = ""): Check {
  const most = numberOf(limit, 0);
  return { item, ok: count <= most, note: `${count} changed, at most ${most} allowed${count > most ? which : ""}` };
}
