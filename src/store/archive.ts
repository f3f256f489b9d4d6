// Old runs under one ref. Its tree names each run's tip, and its parents keep those commits, so a run stays whole.
import { DURABLE } from "../git/durability.ts";
import { GITLINK } from "../git/objects.ts";
import type { Repository } from "../git/repository.ts";
import { isRunId, listTips, RUNS } from "./refs.ts";

/** It lies beside the runs wherever they are kept. No run can have this id, so an older tgp ignores it. */
export const ARCHIVE = "ended.archive";

// Every `git fetch` walks history from the newest commit. Dating the archive 1970 makes those walks stop before they reach it.
const COMMITTER = "tgp <tgp@invalid> 1 +0000";
// Git still parses all the parents of the commit that a ref points at, so each commit gets only a few.
const RUNS_PER_COMMIT = 50;

/** Run id to tip, for the runs of an archive whose id starts with `prefix`. Empty where there is no archive. */
export function archivedTips(repo: Repository, prefix = "", archive = `${RUNS}${ARCHIVE}`): Map<string, string> {
  return tipsIn(repo.maybe(["ls-tree", "--full-tree", archive]) ?? "", prefix);
}

function tipsIn(listing: string, prefix = ""): Map<string, string> {
  const tips = new Map<string, string>();
  for (const [, tip = "", id = ""] of listing.matchAll(/^160000 commit (\w+)\t(.*)/gm)) {
    if (id.startsWith(prefix) && isRunId(id)) tips.set(id, tip);
  }
  return tips;
}

/** Run id to tip for every run, by its ref where it has one. */
export function everyTip(repo: Repository): Map<string, string> {
  // In this order, since a ref is deleted only after the archive has its run.
  const live = listTips(repo);
  const tips = archivedTips(repo);
  if (tips.size === 0) return live;
  for (const [id, tip] of live) tips.set(id, tip);
  return tips;
}

/** What git resolves to the tip of an archived run. */
export function archivedName(id: string, namespace = RUNS): string {
  return `${namespace}${ARCHIVE}:${id}`;
}

/** The runs that an archive both names and keeps. A name alone does not stop git from collecting the commits. */
export function keptTips(repo: Repository, archive: string): Map<string, string> {
  const kept = new Set(repo.text(["rev-list", "--first-parent", "--parents", archive, "--"]).split(/\s/));
  return new Map([...archivedTips(repo, "", archive)].filter(([, tip]) => kept.has(tip)));
}

/** Writes commits that add these runs to `base`, and gives the last. It moves no ref. */
export function extendArchive(repo: Repository, base: string | undefined, runs: ReadonlyMap<string, string>): string {
  // Every name stays, since a shallow clone cannot see which of them `base` keeps.
  const entries = new Map([...tipsIn(base ? repo.text(["ls-tree", "--full-tree", base]) : ""), ...runs]);
  const listing = [...entries].map(([id, tip]) => `${GITLINK} commit ${tip}\t${id}\n`).join("");
  const tree = repo.text([...DURABLE, "mktree", "--missing"], { input: listing });

  const tips = [...runs.values()];
  const commands: string[] = [];
  for (let start = 0; start < tips.length; start += RUNS_PER_COMMIT) {
    commands.push(
      `commit refs/tgp/overlay\nmark :1\ncommitter ${COMMITTER}\ndata <<.\narchive ended runs\n.`,
      ...(start === 0 && base ? [`from ${base}`] : []),
      ...tips.slice(start, start + RUNS_PER_COMMIT).map((tip) => `merge ${tip}`),
      start + RUNS_PER_COMMIT < tips.length ? "" : `M 040000 ${tree} ""\n`,
    );
  }
  // The branch is reset before the end, so no ref is written.
  const script = `${commands.join("\n")}\nget-mark :1\nreset refs/tgp/overlay\n\ndone\n`;
  return repo.text([...DURABLE, "fast-import", "--quiet", "--done"], { input: script });
}
