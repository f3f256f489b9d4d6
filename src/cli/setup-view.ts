// What `init` and `hooks` did, for a person.
import { posix } from "node:path";
import { counted, indented, oneLine } from "../run/text.ts";
import type { FileOutcome } from "../setup/file-changes.ts";
import type { InitResult } from "../setup/init/init.ts";
import type { Style } from "./reply.ts";

const MOST_ALIKE = 4;

export function prettySetup(
  { changed, commands = {}, notes, next, dry_run }: InitResult,
  unchanged: string,
  style: Style,
): string {
  const rows = grouped(changed);
  const width = Math.max(0, ...rows.map(({ path }) => path.length));
  const paint = { created: style.green, updated: style.yellow, moved: style.yellow, removed: style.red };
  const section = (title: string, lines: string[]): string[] =>
    lines.length > 0 ? [[style.bold(title), ...lines].join("\n")] : [];
  const files = rows.map(
    ({ path, action, reason }) =>
      `  ${paint[action](action.padEnd(7))}  ${oneLine(path).padEnd(width)}  ${style.dim(oneLine(reason))}`,
  );
  const scripts = Object.entries(commands).map(([name, script]) => `  ${name}: ${oneLine(script ?? "none")}`);
  return [
    ...(files.length > 0
      ? [...section(dry_run ? "Would change" : "Changed", files), ...section("Commands", scripts)]
      : [unchanged]),
    ...section(
      "Notes",
      notes.map((note) => `  - ${indented(note, "    ").trimStart()}`),
    ),
    ...section(
      "Next",
      next.map((step, index) => `  ${next.length > 1 ? `${index + 1}. ` : ""}${oneLine(step)}`),
    ),
  ].join("\n\n");
}

/** Many files of one folder, changed for one reason, make one row. */
function grouped(changed: FileOutcome[]): FileOutcome[] {
  return changed.flatMap((change) => {
    const folder = posix.dirname(change.path);
    const alike = changed.filter(
      ({ path, action, reason }) =>
        posix.dirname(path) === folder && action === change.action && reason === change.reason,
    );
    if (alike.length <= MOST_ALIKE) return change;
    return alike[0] === change ? { ...change, path: `${folder}/ (${counted(alike.length, "file")})` } : [];
  });
}
