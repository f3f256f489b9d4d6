import { readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import type { Repository } from "../../git/repository.ts";
import { findTrunk, isAncestor } from "../../git/trunk.ts";
import { TgpError } from "../../run/errors.ts";
import { isSettled, type RunState } from "../../run/state.ts";
import { writeWhole } from "../../system/files.ts";
import { runsForHooks } from "../../worktree/hook-runs.ts";
import { carriedOf, type GitHook, isMerging, isReplaying, openRunsOf, say, stagedChange } from "./hook.ts";
import { reformattedRun } from "./reformatted.ts";

export async function prepareCommitMessage(hook: GitHook, [path, source, commit]: string[]): Promise<number> {
  if (!path) throw new TgpError("USAGE", "It was given no message file.", "Pass git's arguments on to the hook.");
  // Those commits have their own trailers, and the run that is open now did not make them.
  if (isReplaying(hook.repo)) return 0;
  const runs = await runsForHooks(hook.repo);
  const { elsewhere, finished } = runs;
  const mayCarry = finished.length + elsewhere.length > 0 && !(await isMergingTrunk(hook));
  const staged = mayCarry ? stagedChange(hook, (await isAmending(hook, source, commit)) ? "HEAD^" : "HEAD") : [];
  const open = openRunsOf(runs, () => staged);
  const reformatted = open.length === 0 ? reformattedRun(hook, staged, finished) : undefined;
  if (reformatted) say("warning: this commit will not pass tgp verify yet.", ...reformatted.lines);
  const carried = finished.filter((state) => state === reformatted?.state || carriedOf(state, staged).length > 0);
  const named = [...carried.reverse(), ...open];
  if (named.length > 0) addTrailers(hook, resolve(path), source, named.flatMap(trailersOf));
  return 0;
}

/** What such a merge stages is work that is merged already, and none of this branch's. */
async function isMergingTrunk({ repo, config }: GitHook): Promise<boolean> {
  const trunk = isMerging(repo) ? findTrunk(repo, (await config().catch(() => undefined))?.trunk) : undefined;
  return (
    trunk !== undefined && [trunk.ref, `refs/heads/${trunk.name}`].some((ref) => isAncestor(repo, "MERGE_HEAD", ref))
  );
}

function trailersOf(state: RunState): string[] {
  const unsettled = state.status === "open" ? state.tasks.filter((task) => !isSettled(task)) : [];
  const begun = unsettled.filter(({ status }) => status !== "pending");
  return [`Tgp-Run: ${state.id}`, ...(begun.length > 0 ? begun : unsettled).map(({ id }) => `Tgp-Task: ${id}`)];
}

/** To its hooks, git shows `--amend -m` as a plain `-m`. */
async function isAmending(
  { repo, env }: GitHook,
  source: string | undefined,
  commit: string | undefined,
): Promise<boolean> {
  if (source !== "message") return source === "commit" && commit === "HEAD";
  // An amended commit keeps its author date. Outside Linux, that is quicker to learn than git's command line.
  const authored = (): string | undefined =>
    repo.maybe(["rev-list", "-1", "--no-commit-header", "--format=@%ad", "--date=raw", "HEAD", "--"]);
  if (!env.GIT_AUTHOR_DATE || (process.platform !== "linux" && authored() !== env.GIT_AUTHOR_DATE)) return false;
  const { gitArguments } = await import("./arguments.ts");
  return gitArguments("commit")?.some((word) => /^--am(e|en|end)?$/.test(word)) ?? authored() === env.GIT_AUTHOR_DATE;
}

function addTrailers({ repo, env }: GitHook, file: string, source: string | undefined, trailers: string[]): void {
  const plain = readFileSync(file, "latin1");
  const above = plain.replace(/^. -+ >8 -+$[\s\S]*/m, "");
  const written = source ? above.trim() : repo.text(["stripspace", "-s"], { input: above });
  // Git cancels a commit whose message is still only this, and a trailer would prevent that.
  const isBlank = written.replace(/^Signed-off-by: .*/gm, "").trim() === "";
  if (isBlank && source === "message") return;
  // The subject is typed on the first line, and a blank one must part it from the trailers.
  const offered =
    written === ""
      ? `\n\n${trailers.join("\n")}\n${plain}`
      : withTrailers(repo, plain, trailers, env.GIT_EDITOR === ":");

  // For the commit-msg hook, which takes the trailers out again if the editor was left without a message.
  const kept = (name: string): string => join(repo.gitDir, "tgp", `message-${name}`);
  if (isBlank || source === "template") {
    writeWhole(kept("plain"), Buffer.from(plain, "latin1"));
    writeWhole(kept("offered"), Buffer.from(offered, "latin1"));
  }
  writeFileSync(file, offered, "latin1");
}

const TRAILER = /^[A-Za-z][A-Za-z-]*: \S(.*\S)?$/;

/**
 * The message with each of these trailers once. It is one character a byte, since git takes any encoding.
 * `isFinal` says that no editor follows, so git has put no comments in it.
 */
export function withTrailers(repo: Repository, message: string, trailers: string[], isFinal: boolean): string {
  const ended = message.replace(/\n?$/, "\n");
  const gap = isFinal ? gapBeforeTrailers(ended) : undefined;
  if (gap !== undefined) return `${ended}${gap}${[...new Set(trailers)].join("\n")}\n`;
  const flags = ["--no-divider", "--where=end", "--if-exists=addIfDifferent", "--if-missing=add"];
  const args = [
    "-c",
    "trailer.separators=:",
    "interpret-trailers",
    ...flags,
    ...trailers.map((line) => `--trailer=${line}`),
  ];
  return repo.bytes(args, { input: Buffer.from(ended, "latin1") }).toString("latin1");
}

/** Most messages plainly do or do not end in trailers, and asking git takes a tenth of the hook's time. */
function gapBeforeTrailers(message: string): "" | "\n" | undefined {
  if (/^\n|\n\n$/.test(message) || /^[#;]|^[ \t]+$|\r|tgp-|^Conflicts:/im.test(message)) return undefined;
  const [, ...body] = message.slice(0, -1).split(/\n\n+/);
  const last = body.at(-1)?.split("\n") ?? [];
  if (!last.some((line) => /:|^\(cherry/.test(line))) return "\n";
  return last.every((line) => TRAILER.test(line)) ? "" : undefined;
}
