// Compares what a run recorded with what a commit holds. A run's own blobs are often in no clone but its author's.

import { mkdtempSync, rmSync } from "node:fs";
import { join } from "node:path";
import { carryEntry } from "../../git/merge.ts";
import { objectSizes } from "../../git/objects.ts";
import type { Repository } from "../../git/repository.ts";
import { sameEntry } from "../../run/change.ts";
import type { Entry } from "../../run/events.ts";
import { LIMITS } from "../../run/limits.ts";
import { remembered } from "../../run/maps.ts";
import { tempFolder } from "../../system/environment.ts";
import { partialVersions } from "./hunks.ts";

/** An entry, with what the base held beneath it. */
export interface PathEdit {
  to: Entry;
  base: Entry;
}

export type Fit = "exact" | "rebased";

export class Contents {
  private readonly sizes = new Map<string, number | undefined>();
  private readonly carried = new Map<string, Entry | undefined>();
  private readonly atHand = new Set<string>();
  private readonly partials = new Map<string, (blob: string) => boolean>();
  private folder: string | undefined;

  /** `scratch` takes the objects that merges make. By default they go to a temporary folder. */
  constructor(
    private readonly repo: Repository,
    private readonly scratch?: Repository,
  ) {}

  /** Whether `found` is the same edit as `recorded`, though its base may have moved. */
  fit(recorded: PathEdit, found: PathEdit): Fit | undefined {
    if (sameEntry(recorded.base, found.base)) return sameEntry(recorded.to, found.to) ? "exact" : undefined;
    if (!sameEntry(recorded.to, found.to) && !(recorded.to && this.has(recorded.to))) {
      // Undoing the trunk's edit rebuilds the run's blob; merging it back shows that the edit was really there.
      const undone = this.mayFit(recorded, found) ? this.carry(found, recorded.base) : undefined;
      if (undone === undefined || !sameEntry(undone, recorded.to)) return undefined;
      this.made(undone);
    }
    const redone = this.carry(recorded, found.base);
    return redone !== undefined && sameEntry(redone, found.to) ? "rebased" : undefined;
  }

  /** Whether `entry` has the edit in it, whatever else it has. */
  holds(entry: Entry, edit: PathEdit): boolean {
    if (sameEntry(entry, edit.to)) return true;
    const carried = this.carry(edit, entry);
    return carried !== undefined && sameEntry(carried, entry);
  }

  /** Whether the edit is to be seen in `found`, which is enough to tell whose work that is. */
  shows(found: PathEdit, edit: PathEdit): boolean {
    if (sameEntry(edit.to, edit.base) || sameEntry(found.to, found.base)) return false;
    return found.to?.blob === edit.to?.blob || !!this.fit(edit, found) || this.holds(found.to, edit);
  }

  /** `entry` with the edit taken out. Undefined where that is not clean. */
  without(edit: PathEdit, entry: Entry): Entry | undefined {
    return this.carry({ to: edit.base, base: edit.to }, entry);
  }

  /** Notes blobs that the change's commits hold. Only these count, since CI would lack the others that this clone has. */
  note(entries: readonly Entry[]): void {
    for (const entry of entries) if (entry) this.atHand.add(entry.blob);
  }

  has(entry: Entry): boolean {
    return entry === null || this.atHand.has(entry.blob);
  }

  /** Makes the edit's blob from `found`, if that has its hunks among others. False where the blob is still lacking. */
  rebuild({ to, base }: PathEdit, found: PathEdit): boolean {
    if (this.has(to)) return true;
    if (!to || !base) return false;
    // First without the trunk's later edit, which leaves fewer hunks to try. Then with it, in case both sides made the same hunk.
    const isMade = [this.carry(found, base), found.to].some((whole) => {
      if (!whole || this.lacks(whole)) return false;
      if (whole.blob === to.blob) return true;
      const make = () => partialVersions(this.writable(), base, whole);
      return remembered(this.partials, `${base.blob} ${whole.blob}`, make)(to.blob);
    });
    if (isMade) this.made(to);
    return isMade;
  }

  lacks(entry: Entry): boolean {
    this.measure([entry]);
    return entry !== null && !this.has(entry) && this.sizes.get(entry.blob) === undefined;
  }

  /** Looks up many sizes with one git call. */
  measure(entries: readonly Entry[]): void {
    const blobs = [...new Set(entries.flatMap((entry) => (entry && !this.sizes.has(entry.blob) ? entry.blob : [])))];
    const found = objectSizes(this.folder ? this.writable() : this.repo, blobs);
    for (const blob of blobs) this.sizes.set(blob, found.get(blob));
  }

  /** The repository, with new objects going to a folder that `close` removes. */
  writable(): Repository {
    if (this.scratch) return this.scratch;
    this.folder ??= mkdtempSync(join(tempFolder(), "tgp-verify-"));
    return this.repo.withObjectFolder(this.folder);
  }

  /** For when more history has been fetched. */
  forget(): void {
    this.sizes.clear();
    this.carried.clear();
    this.partials.clear();
  }

  close(): void {
    if (this.folder) rmSync(this.folder, { recursive: true, force: true });
  }

  /** A merge that failed for want of this blob is tried again. */
  private made(entry: Entry): void {
    if (!entry || this.has(entry)) return;
    this.note([entry]);
    this.sizes.delete(entry.blob);
    for (const [key, result] of this.carried)
      if (result === undefined && key.includes(entry.blob)) this.carried.delete(key);
  }

  /** The same edit adds the same number of bytes. That rules out nearly all of a file's old runs without a merge. */
  private mayFit(recorded: PathEdit, found: PathEdit): boolean {
    const entries = [recorded.to, recorded.base, found.to, found.base];
    this.measure(entries);
    const sizes = entries.map((entry) => (entry ? this.sizes.get(entry.blob) : 0));
    if (recorded.base?.blob === found.base?.blob || recorded.to?.blob === recorded.base?.blob) return true;
    if (sizes.some((size = 0) => size > LIMITS.gateFileBytes)) return false;
    const [to, base = 0, foundTo = 0, foundBase = 0] = sizes;
    return to === undefined || to - base === foundTo - foundBase;
  }

  /** Undefined where the merge is not clean. */
  carry({ to, base }: PathEdit, onto: Entry): Entry | undefined {
    const key = JSON.stringify([to, base, onto]);
    if (!this.carried.has(key)) {
      const { entry, clean } = carryEntry(this.writable(), to, base, onto);
      this.carried.set(key, clean ? entry : undefined);
      if (entry && this.sizes.get(entry.blob) === undefined) this.sizes.delete(entry.blob);
    }
    return this.carried.get(key);
  }
}
