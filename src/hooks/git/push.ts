// What git is about to push, and the Git LFS content that must go with it.
import { readFileSync } from "node:fs";
import { callsLfs, hasLfsContent, isLfsInstalled, uploadLfsContent, usesLfs } from "../../git/lfs.ts";
import { readIfThere } from "../../system/files.ts";
import { gitArguments } from "./arguments.ts";
import { type GitHook, say } from "./hook.ts";

export interface PushedBranch {
  /** Its name on the remote. */
  name: string;
  /** The local ref or revision that is pushed. */
  source: string;
  head: string;
  /** The remote's tip, or null for a new branch. */
  old: string | null;
}

const UPDATE = /^(.+) ([0-9a-f]{40,64}) (refs\/\S+) ([0-9a-f]{40,64})\r?$/gm;
const RUN = /^refs\/(?:heads\/)?tgp\/runs\/(.+)/;
const NONE = /^0+$/;

let stdin: string | undefined;

/** The hook's stdin: a line for each ref. */
function pushedUpdates(): string {
  stdin ??= readFileSync(0, "utf8");
  return stdin;
}

/** Tags, deletions and run refs need no verifying. `runs` has the ids of the run refs. */
export function readPush(): { branches: PushedBranch[]; runs: string[] } {
  const branches: PushedBranch[] = [];
  const runs: string[] = [];
  for (const [, source = "", head = "", target = "", old = ""] of pushedUpdates().matchAll(UPDATE)) {
    const run = RUN.exec(target)?.[1];
    if (run) runs.push(run);
    else if (target.startsWith("refs/heads/") && !NONE.test(head)) {
      branches.push({ name: target.slice("refs/heads/".length), source, head, old: NONE.test(old) ? null : old });
    }
  }
  return { branches, runs };
}

export function isDryRun(): boolean {
  // Git takes any unique start of an option, and short ones run together. What follows -o is a value.
  const last = gitArguments("push")?.findLast((word) => /^(-[a-np-z46]*n|--(no-)?dr[yrun-]*$)/.test(word));
  return last !== undefined && !last.startsWith("--no-");
}

/** Sends the Git LFS content of a push that goes ahead, unless the hook that ran before tgp's has done so. */
export function sendLfsContent({ repo, env }: GitHook, args: string[]): number {
  const isSent = env.TGP_HOOK_BEFORE && callsLfs(readIfThere(env.TGP_HOOK_BEFORE));
  if (isSent || pushedUpdates().trim() === "" || !hasLfsContent(repo) || isDryRun()) return 0;
  if (isLfsInstalled(repo)) return uploadLfsContent(repo, args, pushedUpdates(), env);
  // The content may be left from a time when the project used Git LFS.
  const heads = pushedUpdates().match(/(?<= )[0-9a-f]{40,64}(?= refs\/)/g) ?? [];
  if (!heads.some((head) => usesLfs(repo, head))) return 0;
  say(
    "push refused.",
    "It has files in Git LFS, and git-lfs was not found, so their content would stay behind.",
    "Install Git LFS, or put its folder on PATH.",
  );
  return 1;
}
