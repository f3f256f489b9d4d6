import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Repository } from "./repository.ts";

export interface Trunk {
  /** The branch's name, such as main. */
  name: string;
  /** Its remote-tracking ref, or the local branch where it has none. */
  ref: string;
  remote: string | undefined;
  checkedOut: boolean;
}

interface ListedRef {
  ref: string;
  /** What a symbolic ref points at. */
  target: string;
  upstream: string;
  checkedOut: boolean;
}

/** The configured trunk, else origin's HEAD, else main or master. Undefined where the repository has none of them. */
export function findTrunk(repo: Repository, configured?: string): Trunk | undefined {
  const candidates = configured ? [configured] : ["main", "master"];
  const refs = listRefs(repo, ["refs/remotes/origin/HEAD", ...candidates.flatMap(patternsFor)]);
  const pointed = refs
    .find(({ ref }) => ref === "refs/remotes/origin/HEAD")
    ?.target.slice("refs/remotes/origin/".length);
  if (!configured && pointed) {
    return trunkNamed(repo, pointed, candidates.includes(pointed) ? refs : listRefs(repo, patternsFor(pointed)));
  }
  return candidates.map((name) => trunkNamed(repo, name, refs)).find(Boolean);
}

/** A local trunk that is checked out moves with each commit, so no change can be measured from it. */
export function standsApart({ remote, checkedOut }: Trunk): boolean {
  return Boolean(remote) || !checkedOut;
}

function patternsFor(name: string): string[] {
  return [`refs/heads/${name}`, `refs/remotes/*/${name}`];
}

function listRefs(repo: Repository, patterns: string[]): ListedRef[] {
  const output = repo.text(["for-each-ref", "--format=%(refname)%09%(symref)%09%(upstream)%09%(HEAD)", ...patterns]);
  return output.split("\n").map((line) => {
    const [ref = "", target = "", upstream = "", head] = line.split("\t");
    return { ref, target, upstream, checkedOut: head === "*" };
  });
}

function trunkNamed(repo: Repository, name: string, refs: ListedRef[]): Trunk | undefined {
  const local = refs.find(({ ref }) => ref === `refs/heads/${name}`);
  const tracking = refs.map(({ ref }) => ref).filter((ref) => ref === `refs/remotes/${ref.split("/")[2]}/${name}`);
  const own = [local?.upstream, `refs/remotes/origin/${name}`, tracking[0]].find(
    (ref) => ref && tracking.includes(ref),
  );
  // A fork's changes are merged upstream, and its own trunk may lag behind, so upstream's is used.
  const upstream = tracking.find((ref) => ref === `refs/remotes/upstream/${name}`);
  const remoteRef = own && upstream && own !== upstream && isAncestor(repo, own, upstream) ? upstream : own;
  const ref = remoteRef ?? local?.ref;
  return ref ? { name, ref, remote: remoteRef?.split("/")[2], checkedOut: local?.checkedOut ?? false } : undefined;
}

export function resolveCommit(repo: Repository, revision: string): string | undefined {
  return repo.maybe(["rev-parse", "--verify", "--quiet", "--end-of-options", `${revision}^{commit}`]);
}

/** HEAD and its merge base with `ref`. Either is null where there is none. */
export function headAndMergeBase(repo: Repository, ref: string | null): { head: string | null; base: string | null } {
  // One call prints the ref, HEAD, and each merge base behind a caret.
  const [, head, base] = (ref && repo.maybe(["rev-parse", `HEAD...${ref}`, "--"])?.split("\n")) || [];
  // The files of a merge that is not yet committed already hold the other side's work.
  if (ref && head && existsSync(join(repo.gitDir, "MERGE_HEAD"))) {
    return { head, base: repo.maybe(["merge-base", ref, head, "MERGE_HEAD"]) ?? null };
  }
  if (head) return { head, base: base?.startsWith("^") ? base.slice(1) : null };
  return { head: resolveCommit(repo, "HEAD") ?? null, base: null };
}

/** Undefined where HEAD is detached. */
export function currentBranch(repo: Repository): string | undefined {
  return repo.maybe(["symbolic-ref", "--quiet", "HEAD"])?.replace(/^refs\/heads\//, "");
}

export function isAncestor(repo: Repository, older: string, newer: string): boolean {
  return repo.maybe(["merge-base", "--is-ancestor", older, newer]) !== undefined;
}

/** Reads the commits behind all these tips at once. The function that it returns says whether one is an ancestor of another. */
export function ancestry(repo: Repository, tips: readonly string[]): (older: string, newer: string) => boolean {
  const input = `${tips.join("\n")}\n`;
  const output = tips.length > 0 ? repo.text(["rev-list", "--first-parent", "--parents", "--stdin"], { input }) : "";
  const parents = new Map(
    output
      .split("\n")
      .filter(Boolean)
      .map((line) => [line.split(" ")[0], line.split(" ")[1]]),
  );
  return (older, newer) => {
    let commit: string | undefined = newer;
    while (commit !== undefined && commit !== older) commit = parents.get(commit);
    return commit !== undefined;
  };
}
