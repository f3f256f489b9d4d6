// Which runs account for the content of a path: it is the base's, with the edits of valid runs merged in cleanly.
import { sameEntry } from "../../run/change.ts";
import type { Entry } from "../../run/events.ts";
import { grouped } from "../../run/maps.ts";
import { lastMark } from "../../run/state.ts";
import type { Distrusted } from "../policy/trust.ts";
import type { Candidate, Requirements } from "./candidate.ts";
import type { Fit, PathEdit } from "./contents.ts";
import type { RecordedEdit } from "./trunk-view.ts";

export interface Match {
  run: Candidate;
  how: Fit;
  /** The other runs whose edits are in the content. */
  earlier: Candidate[];
  /** Runs that made the version that one of these started from, but whose edits are no longer in the content. */
  beneath: Candidate[];
}

/** A run that made this very content, and why that is not enough. No objection means that its start is unmatched. */
export interface Miss {
  run: Candidate;
  objection?: Distrusted;
}

export interface Author {
  run: Candidate;
  edit: RecordedEdit;
}

// Looking for a merge takes many git calls, and a file may have thousands of old runs.
const MOST_UNNAMED = 6;
const MOST_FAILURES = 10;

export class RunMatcher {
  readonly misses = new Map<string, Miss>();
  private readonly authors: Map<string, Author[]>;
  private readonly known = new Map<string, Match | undefined>();
  private readonly signed: boolean;
  private failures = 0;

  /** `runs` are tried in order. */
  constructor(
    readonly runs: readonly Candidate[],
    private readonly requirements: Requirements,
  ) {
    this.signed = requirements.policy.config.approvals === "signed";
    const edits = runs.flatMap((run) => Array.from(run.edits ?? [], ([path, edit]) => ({ run, path, edit })));
    const own = edits.filter(({ run, path, edit }) => edit.own && run.reaches(path));
    this.authors = grouped(own, ({ path }) => path);
  }

  /** The match of what the head holds. */
  of(path: string): Match | undefined {
    const match = this.find(path, this.requirements.trunkView.at(path));
    if (!match && this.authors.has(path)) this.failures++;
    return match;
  }

  authorsOf(path: string): Author[] {
    return this.authors.get(path) ?? [];
  }

  private find(path: string, found: PathEdit): Match | undefined {
    const key = JSON.stringify([path, found.to, found.base]);
    if (this.known.has(key)) return this.known.get(key);
    // It counts as unmatched while it is being searched, so that two runs cannot each rest on the other.
    this.known.set(key, undefined);
    const match = this.matchStep(path, found, this.authorsOf(path)) ?? this.matchMerge(path, found);
    this.known.set(key, match);
    return match;
  }

  private matchStep(path: string, step: PathEdit, authors: readonly Author[]): Match | undefined {
    for (const author of authors) {
      const match = this.matchWhole(path, step, author) ?? this.matchOwn(path, step, author);
      if (match) return match;
    }
    return undefined;
  }

  /** Matches `step` to the run's whole difference from the trunk. Edits that were there at its start then need a run too. */
  private matchWhole(path: string, step: PathEdit, { run, edit }: Author): Match | undefined {
    const how = this.requirements.contents.fit(edit, step) ?? this.fitOnBase(path, step, { run, edit });
    const match = how && this.trusted(path, { run, edit }, how);
    const { start } = edit;
    if (!match || !start || this.requirements.contents.holds(edit.base, start)) return match;
    const before = this.find(path, start) ?? this.matchLostStart(run, path, start);
    return before ? onTopOf(before, match) : this.miss(path, { run });
  }

  /** For a stacked branch: the run measured its change from the trunk, but its last commit is on top of this base. */
  private fitOnBase(path: string, step: PathEdit, { run, edit }: Author): Fit | undefined {
    const { trunkView } = this.requirements;
    // A signature covers neither a run's head nor its start.
    if (this.signed || !sameEntry(edit.to, step.to) || !sameEntry(step.base, trunkView.at(path).base)) return undefined;
    const { base, head } = lastMark(run.state);
    return trunkView.isMerged(base) && trunkView.history.buildsOnBase(head) ? "exact" : undefined;
  }

  /** Matches `step` to the run's own edit alone. The version that it started from must be merged by now, or have a valid run. */
  private matchOwn(path: string, step: PathEdit, { run, edit }: Author): Match | undefined {
    const own = this.ownPart(path, step, { run, edit });
    const how = own && this.requirements.contents.fit(own, step);
    const match = how && this.trusted(path, { run, edit }, how);
    const { start } = edit;
    if (!match || !start) return undefined;
    if (!this.signed && (this.requirements.contents.holds(step.base, start) || run.wasMerged(path, start)))
      return match;
    const before = this.find(path, start);
    if (!before) return this.miss(path, { run });
    return { ...match, beneath: [before.run, ...before.earlier, ...before.beneath] };
  }

  private ownPart(path: string, step: PathEdit, { run, edit: { to, base, start } }: Author): PathEdit | undefined {
    if (!start) return undefined;
    const { contents, canFetch } = this.requirements;
    const isAtHand = sameEntry(start.to, step.base) || contents.has(start.to);
    if (!isAtHand && !canFetch(path, start.to, run.state)) return undefined;
    const from = contents.carry(start, base);
    return from === undefined ? undefined : { to, base: from };
  }

  /** The content is one run's edit on top of a version that has a match of its own. */
  private matchMerge(path: string, found: PathEdit): Match | undefined {
    const all = this.authorsOf(path);
    const authors = [
      ...all.filter(({ run }) => run.named),
      ...all.filter(({ run }) => !run.named).slice(0, MOST_UNNAMED),
    ];
    if (authors.length === 0 || this.failures >= MOST_FAILURES) return undefined;
    for (const under of this.versionsUnder(path, found, authors)) {
      const isBase = sameEntry(under, found.base);
      const before = isBase ? undefined : this.find(path, { to: under, base: found.base });
      const match = (isBase || before) && this.matchStep(path, { to: found.to, base: under }, authors);
      if (match) return before ? { ...onTopOf(before, match), how: "rebased" } : match;
    }
    return undefined;
  }

  /** What the change's earlier commits held; then, as after a squash, the content with one run's edit taken out. */
  private *versionsUnder(path: string, found: PathEdit, authors: readonly Author[]): Generator<Entry> {
    const { contents, trunkView } = this.requirements;
    const committed = trunkView.history.inChange(path);
    contents.note(committed.map(({ to }) => to));
    for (const version of committed) {
      const under = contents.carry(version, found.base);
      if (under !== undefined && sameEntry(under, found.to)) break;
      if (under !== undefined) yield under;
    }
    for (const author of authors) {
      if (author.edit.start) contents.rebuild(author.edit.start, found);
      const unders = [author.edit, this.ownPart(path, found, author)].flatMap((edit) => {
        const under = edit && contents.rebuild(edit, found) ? contents.without(edit, found.to) : undefined;
        return under === undefined || sameEntry(under, found.to) ? [] : [under];
      });
      yield* unders;
      // Clean merges give the same in any order, so to take out another edit first would find nothing more.
      if (unders.length > 0) break;
    }
    // The steps above may have rebuilt a missing blob, so the plain base is worth another try.
    yield found.base;
  }

  /**
   * The version between two runs is in no commit after a squash. If the trunk moved under it, it cannot be rebuilt
   * either, so the second run's record of which run had made it counts, and that run must hold up in turn.
   */
  private matchLostStart(run: Candidate, path: string, start: PathEdit): Match | undefined {
    const id = run.record.inherited.get(path);
    const edit = this.authorsOf(path).find((author) => author.run.id === id)?.edit;
    const isLost = edit && !sameEntry(edit.base, start.base) && this.requirements.contents.lacks(start.to);
    return isLost ? this.find(path, edit) : undefined;
  }

  private trusted(path: string, { run, edit }: Author, how: Fit): Match | undefined {
    const objection = run.objection(path);
    if (objection) return this.miss(path, { run, objection });
    return { run, how: edit.moved ? "rebased" : how, earlier: [], beneath: [] };
  }

  private miss(path: string, miss: Miss): undefined {
    if (!this.misses.has(path)) this.misses.set(path, miss);
    return undefined;
  }
}

function onTopOf(before: Match, match: Match): Match {
  const earlier = [...match.earlier, before.run, ...before.earlier];
  return { ...match, earlier, beneath: [...match.beneath, ...before.beneath] };
}
