// Which runs account for the content of a path.
import { sameEntry } from "../run/change.ts";
import type { Candidate } from "./candidate.ts";
import type { Claim } from "./claims.ts";
import type { Contents, How, Version } from "./contents.ts";
import type { Distrusted } from "./trust.ts";

export interface Proof {
  run: Candidate;
  how: How;
  /** The runs that made what it started from. */
  earlier: Candidate[];
}

/** A run that made this very content, and why that is not enough. No objection means that its start is unproved. */
export interface Miss {
  run: Candidate;
  objection?: Distrusted;
}

export class Proofs {
  readonly misses = new Map<string, Miss>();
  private readonly authors = new Map<string, { run: Candidate; claim: Claim }[]>();
  private readonly known = new Map<string, Proof | undefined>();
  private readonly contents: Contents;
  private readonly signed: boolean;

  /** `runs` are tried in order. */
  constructor(runs: readonly Candidate[], contents: Contents, signed: boolean) {
    this.contents = contents;
    this.signed = signed;
    for (const run of runs) {
      for (const [path, claim] of run.claims ?? []) {
        if (!claim.own || !run.reaches(path)) continue;
        if (!this.authors.has(path)) this.authors.set(path, []);
        this.authors.get(path)?.push({ run, claim });
      }
    }
  }

  authorsOf(path: string): { run: Candidate; claim: Claim }[] {
    return this.authors.get(path) ?? [];
  }

  prove(path: string, found: Version): Proof | undefined {
    const key = JSON.stringify([path, found.to, found.base]);
    if (this.known.has(key)) return this.known.get(key);
    // While it is open it counts as unproved, so that runs cannot vouch for each other in a ring.
    this.known.set(key, undefined);
    for (const { run, claim } of this.authorsOf(path)) {
      const proof = this.proveBy(run, claim, path, found);
      if (!proof) continue;
      this.known.set(key, proof);
      return proof;
    }
    return undefined;
  }

  private proveBy(run: Candidate, claim: Claim, path: string, found: Version): Proof | undefined {
    const { start } = claim;
    const direct = this.contents.fit(claim, found);
    const how = direct ?? this.fitFromStart(claim, found);
    if (!how) return undefined;
    const objection = run.objection(path);
    if (objection) return this.miss(path, { run, objection });

    const proof = { run, how: claim.moved ? "rebased" : how, earlier: [] } satisfies Proof;
    // A signature does not cover the start, so there the trunk's having it is not taken from the record alone.
    const onTrunk = direct ? start && this.contents.holds(claim.base, start) : !this.signed;
    if (!start || onTrunk) return proof;
    const before = this.prove(path, start) ?? this.proveLostStart(run, path, start);
    return before ? { ...proof, earlier: [before.run, ...before.earlier] } : this.miss(path, { run });
  }

  /**
   * The version between two runs is in no commit after a squash. If the trunk moved under it, it cannot be rebuilt
   * either, so the second run's record of which run had made it counts, and that run must hold up in turn.
   */
  private proveLostStart(run: Candidate, path: string, start: Version): Proof | undefined {
    const id = run.record.inherited.get(path);
    const claim = this.authorsOf(path).find((author) => author.run.id === id)?.claim;
    const isLost = claim && !sameEntry(claim.base, start.base) && this.contents.lacks(start.to);
    return isLost ? this.prove(path, claim) : undefined;
  }

  /** What the run started from has been merged since, as when it was stacked on another branch. */
  private fitFromStart({ to, base, start }: Claim, found: Version): How | undefined {
    if (!start || !sameEntry(start.base, base) || sameEntry(base, found.base)) return undefined;
    return this.contents.holds(found.base, start) ? this.contents.fit({ to, base: start.to }, found) : undefined;
  }

  private miss(path: string, miss: Miss): undefined {
    if (!this.misses.has(path)) this.misses.set(path, miss);
    return undefined;
  }
}
