// Covers the paths of a change with runs whose work is all there.
import { sameEntry } from "../run/change.ts";
import type { Candidate, Terms } from "./candidate.ts";
import type { Claim } from "./claims.ts";
import type { Contents } from "./contents.ts";
import { type Miss, type Proof, Proofs } from "./proofs.ts";

export interface Cover {
  proved: Map<string, Proof>;
  /** The runs that the proofs rest on. */
  used: Set<Candidate>;
  misses: Map<string, Miss>;
  /** Runs that would cover something, with the paths of theirs that the head lacks. */
  incomplete: Map<Candidate, string[]>;
  /** Paths that only an incomplete run accounts for. */
  withheld: Map<string, Proof>;
  /** Paths of a used run that need no cover, and were changed again. */
  reworked: Set<string>;
}

/** A run that leaves something out is dropped and the rest are tried again, so that a later run can stand in for it. */
export function cover(paths: readonly string[], runs: readonly Candidate[], terms: Terms, contents: Contents): Cover {
  const incomplete = new Map<Candidate, string[]>();
  const withheld = new Map<string, Proof>();
  for (;;) {
    const left = runs.filter((run) => !incomplete.has(run));
    const round = new Round(
      paths,
      new Proofs(left, contents, terms.policy.config.approvals === "signed"),
      terms,
      contents,
    );
    const before = incomplete.size;
    // Checking one run may add its successor to the set.
    for (const run of round.used) {
      const lacking = round.leftOutOf(run);
      if (lacking.length > 0) incomplete.set(run, lacking);
    }
    const { proved, used, reworked, proofs } = round;
    if (incomplete.size === before) return { proved, used, reworked, misses: proofs.misses, incomplete, withheld };
    for (const [path, proof] of proved) if (!withheld.has(path)) withheld.set(path, proof);
  }
}

class Round {
  readonly proved = new Map<string, Proof>();
  readonly used = new Set<Candidate>();
  readonly reworked = new Set<string>();
  readonly proofs: Proofs;
  private readonly needed: Set<string>;
  private readonly terms: Terms;
  private readonly contents: Contents;

  constructor(paths: readonly string[], proofs: Proofs, terms: Terms, contents: Contents) {
    this.needed = new Set(paths);
    this.proofs = proofs;
    this.terms = terms;
    this.contents = contents;
    for (const path of paths) {
      const proof = proofs.prove(path, terms.ground.at(path));
      if (!proof) continue;
      this.proved.set(path, proof);
      for (const run of [proof.run, ...proof.earlier]) this.used.add(run);
    }
  }

  leftOutOf(run: Candidate): string[] {
    return [...(run.claims ?? [])]
      .filter(([path, claim]) => !this.isAccountedFor(run, path, claim))
      .map(([path]) => path);
  }

  private isAccountedFor(run: Candidate, path: string, claim: Claim): boolean {
    const proof = this.proved.get(path);
    // An uncovered path fails the change by itself.
    if (this.needed.has(path) && (!proof || proof.run === run || proof.earlier.includes(run))) return true;
    if (this.isThere(path, claim) || this.isSuperseded(run, path, claim, new Set([run]))) return true;
    const found = this.terms.ground.at(path);
    if (!claim.own || proof || sameEntry(found.to, found.base)) return false;
    this.reworked.add(path);
    return true;
  }

  private isThere(path: string, claim: Claim): boolean {
    const found = this.terms.ground.at(path);
    if (sameEntry(claim.to, claim.base)) return sameEntry(found.to, found.base) || sameEntry(found.to, claim.to);
    return sameEntry(found.to, claim.to) || !!this.contents.fit(claim, found) || this.contents.holds(found.to, claim);
  }

  /** A valid run that builds on this one changed the path again, or took the edit back. */
  private isSuperseded(run: Candidate, path: string, claim: Claim, seen: Set<Candidate>): boolean {
    for (const next of this.proofs.authorsOf(path)) {
      if (seen.has(next.run) || !this.buildsOn(next, run, claim) || next.run.objection(path)) continue;
      seen.add(next.run);
      if (!this.isThere(path, next.claim) && !this.isSuperseded(next.run, path, next.claim, seen)) continue;
      this.used.add(next.run);
      return true;
    }
    return false;
  }

  private buildsOn(next: { run: Candidate; claim: Claim }, run: Candidate, claim: Claim): boolean {
    // An edit that merely lay in the worktree may have been taken up by a run that began earlier.
    if (claim.own && Date.parse(next.run.state.created_at) < Date.parse(run.state.created_at)) return false;
    const start = next.claim.start ?? { to: next.claim.base, base: next.claim.base };
    if (sameEntry(start.to, claim.to) || this.contents.fit(claim, start)) return true;
    // A new file that was never staged is set aside by the next run, which then records no start for it.
    if (claim.base !== null || start.to !== null) return false;
    return [...(run.claims ?? [])].some(([path, { to, base, own }]) => {
      const seen = next.run.claims?.get(path);
      return own && !sameEntry(to, base) && seen && sameEntry(seen.own ? (seen.start ?? seen).to : seen.to, to);
    });
  }
}
