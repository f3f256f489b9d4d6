// What the commits on either side of the merge base held at a path. Asked only where one run's edit does not explain it.

import { parseRawDiff } from "../../git/diff.ts";
import { entriesAt } from "../../git/objects.ts";
import type { Repository } from "../../git/repository.ts";
import { isAncestor } from "../../git/trunk.ts";
import type { Entry } from "../../run/events.ts";
import { remembered } from "../../run/maps.ts";
import type { Range } from "../range.ts";
import type { Version } from "./contents.ts";

const MOST_COMMITS = 50;

export class History {
  private readonly changes = new Map<string, Version[]>();
  private readonly merged = new Map<string, Entry[]>();
  private readonly descendants = new Map<string, boolean>();

  constructor(
    private readonly repo: Repository,
    private readonly range: Range,
  ) {}

  /** The path in the change's own commits, oldest first, each over what the base held where that commit left it. */
  inChange(path: string): Version[] {
    const { head, base } = this.range;
    return remembered(this.changes, path, () =>
      this.commits(path, head, base)
        .reverse()
        .map((commit) => {
          const fork = (base && this.repo.maybe(["merge-base", commit, base])) || null;
          return { to: this.entryAt(commit, path), base: this.entryAt(fork, path) };
        }),
    );
  }

  /** What the base's commits have put there since `commit`. */
  mergedSince(path: string, commit: string | null): Entry[] {
    const { mergeBase } = this.range;
    return remembered(this.merged, `${commit} ${path}`, () => {
      const commits = mergeBase === null ? [] : this.commits(path, mergeBase, commit, "--first-parent");
      if (commits.length === 0) return [];
      const flags = ["--stdin", "-r", "-z", "--raw", "--no-abbrev", "--no-renames", "--no-commit-id", "-m"];
      const output = this.repo.bytes(["diff-tree", ...flags, "--", path], { input: `${commits.join("\n")}\n` });
      return parseRawDiff(output).flatMap((difference) => (difference.path === path ? [difference.to] : []));
    });
  }

  /** Whether this commit has the merge base under it. */
  buildsOnBase(commit: string | null): boolean {
    const { mergeBase } = this.range;
    if (commit === null || mergeBase === null) return false;
    return remembered(this.descendants, commit, () => isAncestor(this.repo, mergeBase, commit));
  }

  private commits(path: string, tip: string, stop: string | null, walk = "--full-history"): string[] {
    const flags = [walk, "--topo-order", `--max-count=${MOST_COMMITS}`];
    const listed = this.repo.maybe(["rev-list", ...flags, tip, ...(stop ? [`^${stop}`] : []), "--", path]);
    return listed ? listed.split("\n") : [];
  }

  private entryAt(commit: string | null, path: string): Entry {
    return entriesAt(this.repo, commit, [path]).get(path) ?? null;
  }
}
