// A run's ref holds no folder of this machine. Typed text stands in for each with a name, which a later gate reads back.

import type { Repository } from "../git/repository.ts";
import { type Env, homeFolder, tempFolder } from "../system/environment.ts";
import { escapeRegex } from "../system/regex.ts";

export type NamedFolder = [folder: string, name: string];

export function machineFolders({ repo, env }: { repo: Repository; env: Env }): NamedFolder[] {
  const folders: NamedFolder[] = [
    [repo.root, "<worktree>"],
    [repo.commonDir, "<git folder>"],
    [homeFolder(env), "<home folder>"],
    [tempFolder(), "<temporary folder>"],
  ];
  // Every machine has this one.
  return folders.filter(([folder]) => folder !== "/tmp");
}

export function withoutFolders(text: string, folders: NamedFolder[]): string {
  return folders
    .flatMap(([folder, name]) => [folder, folder.replaceAll("\\", "/")].map((form): NamedFolder => [form, name]))
    .filter(([folder]) => folder.length > 1 && text.includes(folder))
    .sort(([a], [b]) => b.length - a.length)
    .reduce(
      (kept, [folder, name]) => kept.replace(new RegExp(`(?<![\\w.}>~-])${escapeRegex(folder)}(?![\\w-])`, "g"), name),
      text,
    );
}

/** Stored text with this machine's folders in the place of their names. */
export function withFolders(place: { repo: Repository; env: Env }, text: string): string {
  if (!text.includes("<")) return text;
  return machineFolders(place).reduce((filled, [folder, name]) => filled.split(name).join(folder), text);
}
