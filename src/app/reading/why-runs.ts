// Finds the runs behind a commit by content, since a squash may have lost the trailer that named them.

import { type Difference, parseRawDiff } from "../../git/diff.ts";
import type { Repository } from "../../git/repository.ts";
import { sameEntry } from "../../run/change.ts";
import { TgpError } from "../../run/errors.ts";
import type { Entry, RunEvent } from "../../run/events.ts";
import { grouped } from "../../run/maps.ts";
import type { RunState } from "../../run/state.ts";
import { entryKey, finishedEdits, type Lead, leadsFor } from "../../store/change-index.ts";
import { replayRuns } from "../../store/history.ts";
import type { Contents, PathEdit } from "../../verify/cover/contents.ts";
import { copiesOf, namespacesOf } from "../../verify/runs/search.ts";
import type { Commit } from "./why-target.ts";

/** docs/record.md says what each means. */
export type How = "exact" | "part" | "rebased" | "earlier" | "named";

interface Run {
  state: RunState;
  events: RunEvent[];
}

export interface Found {
  run: Run;
  how: How;
  paths: string[];
}

interface Question {
  commit: Commit;
  changes: Difference[];
  /** The runs in the commit's trailers. */
  named: string[];
  contents: Contents;
}

/** The `entryKey`s of a path's contents up to the commit, the latest first, and from the commit on. */
interface Versions {
  before: string[];
  after: string[];
}

// Beyond an exact match, each path costs git processes.
const MOST = { paths: 50, commits: 30, merges: 10 };

export async function runsBehind(repo: Repository, question: Question) {
  const search = new Search(repo, question);
  const unnamed = question.changes.filter((change) => !question.named.some((id) => search.isExact(change, id)));
  const leads =
    unnamed.length > 0
      ? await leadsFor(
          repo,
          unnamed.map(({ path }) => path),
        )
      : undefined;
  const leadsOf = ({ path }: Difference): Lead[] => leads?.get(path) ?? [];
  const inexact = unnamed.filter((change) => !search.hasExact(change, leadsOf(change)));
  const unexplained = inexact.filter(
    (change, index) => index >= MOST.paths || !search.hasInexact(change, leadsOf(change)),
  );
  search.addNamed();
  return {
    runs: [...search.found.values()],
    unexplained: unexplained.map(({ path }) => path),
    missing: search.missing(),
  };
}

class Search {
  readonly found = new Map<string, Found>();
  private readonly runs = new Map<string, (Run & { edits: Map<string, PathEdit[]> }) | undefined>();

  constructor(
    private readonly repo: Repository,
    private readonly question: Question,
  ) {}

  /** Several runs may have made the same edit. A named one comes first, and then the nearest in time. */
  private ranked(leads: Lead[]): Lead[] {
    const { named, commit } = this.question;
    const at = Date.parse(commit.at);
    const distance = ({ id, ended }: Lead): number => (named.includes(id) ? 0 : 1 + Math.abs(ended - at));
    return leads.sort((a, b) => distance(a) - distance(b));
  }

  isExact(change: Difference, id: string, tip?: string): boolean {
    const fits = ({ to, base }: PathEdit): boolean => sameEntry(to, change.to) && sameEntry(base, change.from);
    return this.accept(change, { id, tip }, "exact", fits);
  }

  hasExact(change: Difference, leads: Lead[]): boolean {
    const [to, base] = [entryKey(change.to), entryKey(change.from)];
    const same = leads.filter((lead) => lead.to === to && lead.base === base);
    return this.ranked(same).some((lead) => this.isExact(change, lead.id, lead.tip));
  }

  hasInexact(change: Difference, leads: Lead[]): boolean {
    if (leads.length === 0) return false;
    const { before, after } = this.versions(change);
    // Leave out the runs that were merged earlier: their result appears in the file's history before this commit.
    const unmerged = this.ranked(leads).filter(
      ({ to, base }) => before.includes(base) && !before.slice(0, before.indexOf(base)).includes(to),
    );
    const spanning = unmerged
      .filter(({ to }) => after.includes(to))
      .sort((a, b) => after.indexOf(a.to) - after.indexOf(b.to));
    const fits = (edit: PathEdit) => Boolean(this.question.contents.fit(edit, { to: change.to, base: change.from }));
    return (
      spanning.some((lead) => this.accept(change, lead, "part", ({ to }) => entryKey(to) === lead.to, before)) ||
      unmerged.slice(0, MOST.merges).some((lead) => this.accept(change, lead, "rebased", fits, before))
    );
  }

  /** A trailer's run that matched no content is told too: it may be open, or its work was changed afterwards. */
  addNamed(): void {
    const { named, changes } = this.question;
    for (const id of named.filter((name) => !this.found.has(name))) {
      const run = this.load(id);
      const isAboutOthers =
        run?.state.status === "done" && changes.length > 0 && !changes.some(({ path }) => run.edits.has(path));
      if (run && !isAboutOthers) this.found.set(id, { run, how: "named", paths: [] });
    }
  }

  missing(): string[] {
    return [...this.runs].filter(([, run]) => !run).map(([id]) => id);
  }

  /** Notes the run as behind this change, if one of its edits of the path fits. */
  private accept(
    change: Difference,
    { id, tip }: { id: string; tip: string | undefined },
    how: How,
    fits: (edit: PathEdit) => boolean,
    before = [entryKey(change.from)],
  ): boolean {
    const { path } = change;
    const run = this.load(id, tip);
    if (!run?.edits.get(path)?.some(fits)) return false;
    const found = this.found.get(id) ?? { run, how, paths: [] };
    found.paths.push(path);
    this.found.set(id, { ...found, how: how === "exact" || how === "earlier" ? found.how : how });
    // A run that went on from another's work holds that too, unless it came in a commit of its own.
    const [start] = run.events;
    const earlier = start?.type === "run_started" && start.inherited.find((one) => one.path === path)?.run_id;
    if (earlier && !this.found.get(earlier)?.paths.includes(path)) {
      this.accept(
        change,
        { id: earlier, tip: undefined },
        "earlier",
        ({ to }) => !before.includes(entryKey(to)),
        before,
      );
    }
    return true;
  }

  private load(id: string, knownTip?: string) {
    if (!this.runs.has(id)) {
      const tip = knownTip ?? copiesOf(this.repo, namespacesOf(this.repo), [id]).get(id)?.[0];
      const [read] = tip ? replayRuns(this.repo, [[id, tip]]) : [];
      const edits = grouped(finishedEdits(read?.events ?? []), ({ path }) => path);
      this.runs.set(
        id,
        !read || read.state instanceof TgpError ? undefined : { state: read.state, events: read.events, edits },
      );
    }
    return this.runs.get(id);
  }

  private versions({ path, from, to }: Difference): Versions {
    const { id, parent } = this.question.commit;
    const changesIn = (revisions: string[]): Difference[] => {
      const commits = (this.repo.maybe(["rev-list", "--topo-order", ...revisions, "--", path]) ?? "").split("\n");
      const flags = ["--stdin", "-r", "-z", "--root", "--raw", "--no-abbrev", "--no-renames", "--no-commit-id"];
      const input = `${commits.slice(0, MOST.commits).join("\n")}\n`;
      return commits[0] ? parseRawDiff(this.repo.bytes(["diff-tree", ...flags, "--", path], { input })) : [];
    };
    const earlier: Entry[] = parent ? changesIn([`-${MOST.commits}`, parent]).map((change) => change.from) : [];
    const later = changesIn(["--reverse", "--ancestry-path", `${id}..HEAD`]).map((change) => change.to);
    return { before: [from, ...earlier].map(entryKey), after: [to, ...later].map(entryKey) };
  }
}
