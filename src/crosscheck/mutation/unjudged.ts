// What a change does that no mutant puts to the tests. It is not listed as untested, but it brings in a person.
import { grouped } from "../../run/maps.ts";
import { listed } from "../../run/text.ts";
import type { Change } from "../change/change.ts";
import type { Finding } from "../report.ts";
import type { Spot } from "../syntax/mutants.ts";
import { riskyNameChanges } from "../syntax/names.ts";
import type { Source } from "../syntax/parse.ts";

const about = (file: string, note: string): Finding => ({ kind: "unjudged", item: file, note, file });

export function unreadable({ files, code }: Change, sources: Source[]): Finding[] {
  return [
    ...files.filter(({ side }) => side === "packages").map(({ path }) => about(path, "it changes the packages")),
    ...code.flatMap(({ path, from, to }) => {
      const own = sources.filter((source) => source.path === path);
      if (own.length < Number(from !== null) + Number(to !== null))
        return about(path, "it is not code that tgp can read");
      if (own.some(({ errors }) => errors.length > 0)) return about(path, "tgp cannot parse all of it");
      return from && to && from.mode !== to.mode ? about(path, "its mode changed") : [];
    }),
  ];
}

export function unjudgedNames(change: Change, before: Source[], after: Source[]): Finding[] {
  const changed = new Set(change.files.map(({ path }) => path));
  const texts = new Map<string, string>();
  const usersOf = (path: string): string[] => {
    const users = change.importersOf(path).filter((user) => !changed.has(user));
    const unread = users.filter((user) => !texts.has(user));
    const read = change.textsIn(change.new, unread);
    for (const [index, user] of unread.entries()) texts.set(user, read[index] ?? "");
    return users.map((user) => texts.get(user) ?? "");
  };
  return riskyNameChanges(before, after, usersOf).map(({ file, note }) => about(file, note));
}

/** One finding for each file. */
export function atLines(spots: Spot[], note: string, word = "line"): Finding[] {
  return [...grouped(spots, ({ file }) => file)].map(([file, own]) => {
    const lines = [...new Set(own.map(({ line }) => line))].sort((a, b) => a - b).map(String);
    return about(file, `${word}${lines.length > 1 ? "s" : ""} ${listed(lines)}: ${note}`);
  });
}
