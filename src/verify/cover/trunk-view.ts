// Restates a run's claims in terms of today's trunk.
import { diffTrees, parseRawDiff, renamesBetween } from "../../git/diff.ts";
import { emptyTree, entriesAt, objectSizes } from "../../git/objects.ts";
import type { Repository } from "../../git/repository.ts";
import { findTrunk, isAncestor } from "../../git/trunk.ts";
import { latestEntries, runChange, sameEntry } from "../../run/change.ts";
import type { Entry, Mark } from "../../run/events.ts";
import { remembered } from "../../run/maps.ts";
import { markAt } from "../../run/state.ts";
import type { Range } from "../range.ts";
import type { Contents, PathEdit } from "./contents.ts";

/** The trunk, seen from the change. The base that a run records could be any commit, so it is checked against the trunk. */
export class TrunkView {
  history: History;
  private readonly unchanged = new Map<string, Entry>();
  private readonly bases = new Map<string, "merged" | "foreign" | "missing">();
  private atFork: boolean | undefined;

  constructor(
    private readonly repo: Repository,
    private readonly range: Range,
    private readonly contents: Contents,
    private readonly trunk: string | undefined,
  ) {
    this.history = new History(repo, range);
    if (range.mergeBase) this.bases.set(range.mergeBase, "merged");
  }

  /** What the head holds at a path, over what the merge base holds. */
  at(path: string): PathEdit {
    const change = this.range.changes.get(path);
    if (change) return { to: change.to, base: change.from };
    this.lookUp([path]);
    const entry = this.unchanged.get(path) ?? null;
    return { to: entry, base: entry };
  }

  /** Lets `at` answer for many paths with one git call. */
  lookUp(paths: Iterable<string>): void {
    const unknown = [...new Set(paths)].filter((path) => !this.range.changes.has(path) && !this.unchanged.has(path));
    for (const [path, entry] of entriesAt(this.repo, this.range.mergeBase, unknown)) this.unchanged.set(path, entry);
  }

  /** Sorts the bases of many runs with two git calls. */
  survey(commits: readonly (string | null)[]): void {
    const unknown = [...new Set(commits)].flatMap((id) => (id === null || this.bases.has(id) ? [] : id));
    const present = objectSizes(
      this.repo,
      unknown.map((id) => `${id}^{commit}`),
    );
    const input = [...present.keys(), ...(this.range.base ? [`^${this.range.base}`] : []), ""].join("\n");
    const foreign = new Set(present.size > 0 ? this.repo.text(["rev-list", "--stdin"], { input }).split("\n") : []);
    for (const id of unknown) {
      if (present.has(id)) this.bases.set(id, foreign.has(id) ? "foreign" : "merged");
      else this.bases.set(id, "missing");
    }
  }

  /** Whether the base has this commit under it. */
  isMerged(commit: string | null): boolean {
    this.survey([commit]);
    return commit === null || this.bases.get(commit) === "merged";
  }

  /** Whether the base holds the edit, or has held it at some time since `commit`. */
  hasMerged(path: string, edit: PathEdit, commit: string | null): boolean {
    if (sameEntry(edit.to, edit.base)) return false;
    const versions = this.history.mergedSince(path, commit);
    return (
      versions.some((entry) => sameEntry(entry, edit.to)) || versions.some((entry) => this.contents.holds(entry, edit))
    );
  }

  /** Whether the change begins where the head leaves the trunk, which is where `signoff` looks unless told. */
  leavesTrunk(): boolean {
    const fork = (): string | undefined => {
      const trunk = findTrunk(this.repo, this.trunk);
      return trunk && this.repo.maybe(["merge-base", trunk.ref, this.range.head]);
    };
    this.atFork ??= fork() === this.range.mergeBase;
    return this.atFork;
  }

  /** For when more history has been fetched. */
  forget(): void {
    this.bases.clear();
    this.history = new History(this.repo, this.range);
  }

  /** Undefined where the run's base is not in this clone, so that nobody can say what its gates saw. */
  editsOf(marks: readonly Mark[]): RecordedEdits | undefined {
    const { base } = markAt(marks, marks.length - 1);
    const edits = recordedEdits(marks);
    if (base === null) return edits;
    this.survey([base]);
    if (this.bases.get(base) === "missing") return undefined;
    const root = this.bases.get(base) === "foreign" && !this.isBackport(base) ? this.reroot(edits, base) : base;
    this.lookUp(edits.keys());
    if (root !== null) this.followTrunkRenames(edits, root);
    this.followOwnRenames(edits);
    return edits;
  }

  /** The run was made on the trunk, and is picked onto a branch that left the trunk earlier. */
  private isBackport(base: string): boolean {
    const reaches = (tip: string): boolean => isAncestor(this.repo, base, tip);
    const trunk = reaches(this.range.head) ? undefined : findTrunk(this.repo, this.trunk);
    return trunk !== undefined && reaches(trunk.ref);
  }

  /** Commits under the run that the base never received count as edits that were there at its start. */
  private reroot(edits: RecordedEdits, base: string): string | null {
    const root = (this.range.base && this.repo.maybe(["merge-base", base, this.range.base])) || null;
    for (const { path, from, to } of diffTrees(this.repo, root ?? emptyTree(base), base)) {
      const edit = edits.get(path) ?? { to, base: to, own: false };
      edits.set(path, { ...edit, base: from, start: { to: edit.start ? edit.start.to : edit.base, base: from } });
    }
    return root;
  }

  private followTrunkRenames(edits: RecordedEdits, root: string): void {
    const gone = [...edits].filter(([path, { base }]) => base !== null && this.at(path).base === null);
    if (gone.length === 0 || this.range.mergeBase === null) return;
    const renames = renamesBetween(this.repo, root, this.range.mergeBase);
    for (const [path, edit] of gone) {
      const renamed = renames.get(path);
      if (renamed === undefined || edits.has(renamed)) continue;
      edits.delete(path);
      edits.set(renamed, { ...edit, moved: true });
    }
  }

  /** Where the run renamed a file that the trunk then edited, a rebase takes the edit along to the new name. */
  private followOwnRenames(edits: RecordedEdits): void {
    for (const [path, removal] of edits) {
      if (removal.to !== null || removal.base === null) continue;
      const now = this.at(path);
      if (now.to !== null || now.base === null || sameEntry(now.base, removal.base)) continue;
      for (const [name, added] of edits) {
        if (added.base !== null || added.to === null || added.moved || added.own !== removal.own) continue;
        const { to } = this.at(name);
        if (!this.contents.fit({ to: added.to, base: removal.base }, { to, base: now.base })) continue;
        edits.set(path, { ...removal, base: now.base, moved: true });
        edits.set(name, { ...added, to, moved: true });
        break;
      }
    }
  }
}

export interface RecordedEdit extends PathEdit {
  /** The run changed it. Otherwise it is an edit that lay in the worktree while the gates ran. */
  own: boolean;
  /** What the run started from, where that was not the base's. */
  start?: PathEdit;
  /** It was restated across a rename. */
  moved?: true;
}

export type RecordedEdits = Map<string, RecordedEdit>;

function recordedEdits(marks: readonly Mark[]): RecordedEdits {
  const starts = new Map<string, PathEdit>();
  for (const { path, to, base } of markAt(marks, 0).carried) if (!sameEntry(to, base)) starts.set(path, { to, base });
  for (const { path, was } of marks.flatMap((mark) => mark.carried)) {
    const start = was !== undefined && starts.get(was);
    if (start) starts.set(path, start);
  }
  const edits: RecordedEdits = new Map();
  for (const { path, to, base } of latestEntries(marks).values()) {
    if (!sameEntry(to, base)) edits.set(path, { to, base, own: false });
  }
  for (const { path, to, base } of runChange(marks)) edits.set(path, { to, base, own: true, start: starts.get(path) });
  return edits;
}

const MOST_COMMITS = 50;

/** What the commits on either side of the merge base held at a path. Asked only if no one run's edit explains it. */
class History {
  private readonly changes = new Map<string, PathEdit[]>();
  private readonly merged = new Map<string, Entry[]>();
  private readonly descendants = new Map<string, boolean>();

  constructor(
    private readonly repo: Repository,
    private readonly range: Range,
  ) {}

  /** The path in the change's own commits, oldest first, each over what the base held where that commit left it. */
  inChange(path: string): PathEdit[] {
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
