// Covers the paths of a change with runs whose work is all there.
import { sameEntry } from "../../run/change.ts";
import type { Candidate, Requirements } from "./candidate.ts";
import { type Author, type Match, type Miss, RunMatcher } from "./matcher.ts";
import type { RecordedEdit } from "./trunk-view.ts";

export interface Cover {
  matched: Map<string, Match>;
  /** The runs that the matches rest on. */
  used: Set<Candidate>;
  misses: Map<string, Miss>;
  /** Runs that would cover something, with the paths of theirs that the head lacks. */
  incomplete: Map<Candidate, string[]>;
  /** Paths that only an incomplete run accounts for. */
  withheld: Map<string, Match>;
  /** Paths of a used run that need no cover, and were changed again. */
  reworked: Set<string>;
}

/** A run that leaves something out is dropped and the rest are tried again, so that a later run can stand in for it. */
export function cover(paths: readonly string[], runs: readonly Candidate[], requirements: Requirements): Cover {
  const incomplete = new Map<Candidate, string[]>();
  const withheld = new Map<string, Match>();
  for (;;) {
    const left = runs.filter((run) => !incomplete.has(run));
    const round = new Round(paths, new RunMatcher(left, requirements), requirements);
    const before = incomplete.size;
    // Checking one run may add its successor to the set.
    for (const run of round.used) {
      const lacking = round.leftOutOf(run);
      if (lacking.length > 0) incomplete.set(run, lacking);
    }
    const { matched, used, reworked, matcher } = round;
    if (incomplete.size === before) return { matched, used, reworked, misses: matcher.misses, incomplete, withheld };
    for (const [path, match] of matched) if (!withheld.has(path)) withheld.set(path, match);
  }
}

class Round {
  readonly matched = new Map<string, Match>();
  readonly used = new Set<Candidate>();
  readonly reworked = new Set<string>();
  private readonly contributing = new Set<Candidate>();
  private readonly needed: Set<string>;

  constructor(
    paths: readonly string[],
    readonly matcher: RunMatcher,
    private readonly requirements: Requirements,
  ) {
    this.needed = new Set(paths);
    for (const path of paths) {
      const match = matcher.of(path);
      if (!match) continue;
      this.matched.set(path, match);
      for (const run of [match.run, ...match.earlier]) this.contributing.add(run);
      for (const run of [match.run, ...match.earlier, ...match.beneath]) this.used.add(run);
    }
  }

  leftOutOf(run: Candidate): string[] {
    const absent = [...(run.edits ?? [])].filter(([path, edit]) => !this.isAccountedFor(run, path, edit));
    // If a recheck undid an edit, a change that still has that edit is not what the run finished with.
    const stale = [...this.matched].filter(([, match]) => isRecheckOf(run, match.run));
    return [...new Set([...absent, ...stale].map(([path]) => path))];
  }

  private isAccountedFor(run: Candidate, path: string, edit: RecordedEdit): boolean {
    const match = this.matched.get(path);
    // An uncovered path fails the change by itself.
    if ((this.needed.has(path) && !match) || this.isInMatch(path, edit) || this.isThere(path, edit)) return true;
    // A run that covers a path here must have all its own edits in the change. Any other edit may have been merged earlier.
    if (!(edit.own && this.contributing.has(run)) && run.wasMerged(path, edit)) return true;
    if (this.isSuperseded(run, path, edit, new Set([run]))) return true;
    const found = this.requirements.trunkView.at(path);
    if (!edit.own || match || sameEntry(found.to, found.base)) return false;
    this.reworked.add(path);
    return true;
  }

  private isInMatch(path: string, edit: RecordedEdit): boolean {
    const match = this.matched.get(path);
    const made = match ? [match.run, ...match.earlier].flatMap((run) => run.edits?.get(path) ?? []) : [];
    return made.some(({ to }) => sameEntry(to, edit.to));
  }

  private isThere(path: string, edit: RecordedEdit): boolean {
    const found = this.requirements.trunkView.at(path);
    if (sameEntry(edit.to, edit.base)) return sameEntry(found.to, found.base) || sameEntry(found.to, edit.to);
    return (
      sameEntry(found.to, edit.to) ||
      !!this.requirements.contents.fit(edit, found) ||
      this.requirements.contents.holds(found.to, edit)
    );
  }

  /** A valid run that builds on this one, or a later recheck of the run that made the edit, changed it or took it back. */
  private isSuperseded(run: Candidate, path: string, edit: RecordedEdit, seen: Set<Candidate>): boolean {
    const authors = this.matcher.authorsOf(path);
    const makers = authors.filter(
      (author) =>
        sameEntry(author.edit.to, edit.to) || (!edit.own && this.requirements.contents.fit(author.edit, edit)),
    );
    const rechecks = this.matcher.runs.filter((later) => makers.some((maker) => isRecheckOf(later, maker.run)));
    const builders = authors.filter((author) => this.buildsOn(author, run, edit)).map((author) => author.run);
    for (const next of [...rechecks, ...builders]) {
      if (seen.has(next) || !next.edits || next.objection(path)) continue;
      seen.add(next);
      const later = next.edits.get(path);
      const stands =
        !later ||
        (rechecks.includes(next) && this.isInMatch(path, later)) ||
        this.isThere(path, later) ||
        next.wasMerged(path, later) ||
        this.isSuperseded(next, path, later, seen);
      if (!stands) continue;
      this.used.add(next);
      return true;
    }
    return false;
  }

  private buildsOn(next: Author, run: Candidate, edit: RecordedEdit): boolean {
    // An edit that merely lay in the worktree may have been taken up by a run that began earlier.
    if (edit.own && Date.parse(next.run.state.created_at) < Date.parse(run.state.created_at)) return false;
    const start = next.edit.start ?? { to: next.edit.base, base: next.edit.base };
    if (sameEntry(start.to, edit.to) || this.requirements.contents.fit(edit, start)) return true;
    // A new file that was never staged is set aside by the next run, which then records no start for it.
    if (edit.base !== null || start.to !== null) return false;
    return [...(run.edits ?? [])].some(([path, { to, base, own }]) => {
      const seen = next.run.edits?.get(path);
      return own && !sameEntry(to, base) && seen && sameEntry(seen.own ? (seen.start ?? seen).to : seen.to, to);
    });
  }
}

function isRecheckOf(later: Candidate, run: Candidate): boolean {
  return later.id === run.id && later.state.seq > run.state.seq;
}
