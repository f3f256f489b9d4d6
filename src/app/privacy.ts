import type { RunState } from "../run/state.ts";
import { homeFolder, tempFolder, tgpHome } from "../system/environment.ts";
import { masker } from "../system/masking.ts";
import type { Context } from "./context.ts";
import { workdirOf } from "./values.ts";

/** For text that tgp itself puts into a run's ref: masks secrets, and takes out this machine's paths. */
export function scrubber(context: Context, state: RunState): (text: string) => string {
  const mask = masker(context.env);
  const places: [folder: string, name: string][] = [
    [workdirOf(context, state), "{{workdir}}"],
    [context.repo.root, "<worktree>"],
    [context.repo.commonDir, "<git folder>"],
    [tgpHome(context.env), "{{tgp_home}}"],
    [tempFolder(), "{{tmp}}"],
    [homeFolder(context.env), "~"],
    [process.execPath, "node"],
  ];
  const folders = places.filter(([folder]) => folder.length > 1).sort(([a], [b]) => b.length - a.length);
  return (text) => folders.reduce((kept, [folder, name]) => withoutFolder(kept, folder, name), mask(text));
}

function withoutFolder(text: string, folder: string, name: string): string {
  if (!text.includes(folder)) return text;
  const escaped = folder.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
  return text.replace(new RegExp(`(?<![\\w.}>~-])${escaped}(?![\\w-])`, "g"), name);
}
