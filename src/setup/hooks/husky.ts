// Husky rewrites .husky/_ at every install, and runs the committed scripts one folder up.

import { join } from "node:path";
import { type FileChange, planBytes, readBytes } from "../file-changes.ts";
import { HOOK_NAMES, HOOKS, type HookName, hasBlock, REMOVED, RUNNER, withBlock, withoutBlock } from "./scripts.ts";

// Tells a script that tgp made from one that was there and empty.
const MADE_BY_TGP = "#!/bin/sh\n# Made by tgp. Add your own commands at the end.\n";

export function planHusky(folder: string): FileChange[] {
  return HOOK_NAMES.map((name) => {
    const script = join(folder, name);
    return planBytes(script, withBlock(readBytes(script) ?? MADE_BY_TGP, call(name)), HOOKS[name]);
  });
}

export function planHuskyRemoval(folder: string): FileChange[] {
  return HOOK_NAMES.flatMap((name) => {
    const text = readBytes(join(folder, name));
    if (!text || !hasBlock(text)) return [];
    const rest = withoutBlock(text);
    return [planBytes(join(folder, name), rest.replaceAll("\r\n", "\n") === MADE_BY_TGP ? null : rest, REMOVED)];
  });
}

function call(name: HookName): string {
  const run = `sh ${RUNNER} ${name} "$@" || exit`;
  if (name !== "pre-push") return `${run}\n`;
  // The rest of the script needs the pushed refs on stdin too.
  return `tgp_refs=$(cat)\nprintf '%s\\n' "$tgp_refs" | ${run}\n[ -z "$tgp_refs" ] || exec <<REFS\n$tgp_refs\nREFS\n`;
}
