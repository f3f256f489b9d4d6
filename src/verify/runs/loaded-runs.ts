// The runs that one verification has read so far.

import type { Repository } from "../../git/repository.ts";
import { TgpError } from "../../run/errors.ts";
import type { PathState } from "../../run/events.ts";
import type { RunState } from "../../run/state.ts";
import { listed } from "../../run/text.ts";
import { isRunId } from "../../store/refs.ts";
import type { TrunkView } from "../cover/trunk-view.ts";
import { type Copies, type RunRecord, readRecords } from "./records.ts";
import { copiesByPrefix, copiesOf, namespacesOf, nearest, statedChanges } from "./search.ts";

const NEAREST = 64;

export class LoadedRuns {
  /** Newest first, as far as is known. */
  readonly named: string[] = [];
  readonly records = new Map<string, RunRecord | TgpError>();
  /** The change that each finished run claims, for those that were searched so far. */
  readonly stated = new Map<string, PathState[]>();
  private readonly namespaces: string[];
  private copies: Copies | undefined;
  /** The part of `copies` that was searched so far. */
  private searched: Copies | undefined;

  /** `given` may be prefixes, as typed on the command line. */
  constructor(
    private readonly repo: Repository,
    given: readonly string[],
    trailers: readonly string[],
  ) {
    this.namespaces = namespacesOf(repo);
    if (given.length + trailers.length === 0) return;
    const copies = copiesOf(repo, this.namespaces, [...given, ...trailers]);
    this.named = [...new Set([...given.map((name) => this.expand(name, copies)), ...trailers])];
    this.read(copies);
  }

  /** Reads those of these runs that are new to it. False if there are none. */
  add(ids: readonly string[]): boolean {
    const unread = ids.filter((id) => isRunId(id) && !this.records.has(id));
    const copies: Copies = unread.length > 0 ? copiesOf(this.repo, this.namespaces, unread) : new Map();
    this.read(copies);
    return copies.size > 0;
  }

  /** Reads other runs that could bear on these paths, first among those that ended near `time`. False if there are no more. */
  widen(paths: ReadonlySet<string>, trunkView: TrunkView, time: number): boolean {
    this.copies ??= copiesByPrefix(this.repo, this.namespaces, "");
    // A run that names none of the paths can still cover one, if the trunk has renamed all that it changed.
    const isGone = ({ path, to, base }: PathState): boolean => !!to && !!base && trunkView.at(path).base === null;
    const bears = (change: PathState[] | undefined): boolean => {
      // An open run claims no change. It is read anyway: it may have been reopened, or may explain a failure.
      if (!change) return true;
      return change.some(({ path }) => paths.has(path)) || (change.length > 0 && change.every(isGone));
    };
    if (this.searched !== this.copies) {
      this.searched = this.searched ? this.copies : nearest(this.repo, this.copies, time, NEAREST);
      const unknown = new Map([...this.searched].filter(([id]) => !this.stated.has(id)));
      for (const [id, change] of statedChanges(this.repo, unknown)) this.stated.set(id, change);
      trunkView.lookUp([...this.stated.values()].flatMap((change) => change.map(({ path }) => path)));
    }
    const fresh = [...this.searched].filter(([id]) => !this.records.has(id) && bears(this.stated.get(id)));
    this.read(new Map(fresh));
    return fresh.length > 0 || (this.searched !== this.copies && this.widen(paths, trunkView, time));
  }

  /** For when more runs have been fetched. */
  relist(): void {
    this.copies = undefined;
  }

  /** Each state in which a run covers: the named runs in order, then the others from the newest. */
  covering(): RunRecord[] {
    const named = new Set(this.named);
    const others = this.readable().filter(({ state }) => !named.has(state.id));
    return [...this.named.map((id) => this.records.get(id)), ...others].flatMap((record) =>
      !record || record instanceof TgpError ? [] : record.covering,
    );
  }

  /** From the newest. */
  open(): RunState[] {
    return this.readable().flatMap(({ state }) => (state.status === "open" ? state : []));
  }

  private readable(): RunRecord[] {
    const records = [...this.records.values()].flatMap((record) => (record instanceof TgpError ? [] : record));
    return records.sort((a, b) => byLatestChange(a.state, b.state));
  }

  private read(copies: Copies): void {
    for (const [id, record] of readRecords(this.repo, copies)) this.records.set(id, record);
  }

  private expand(name: string, copies: Copies): string {
    const matches = copies.has(name) ? [] : [...copiesByPrefix(this.repo, this.namespaces, name)];
    if (matches.length > 1) {
      const ids = matches.map(([id]) => id);
      throw new TgpError("RUN_NOT_FOUND", `${name} could be any of ${listed(ids)}.`, "Give more of the id.");
    }
    for (const [id, tips] of matches) copies.set(id, tips);
    return matches[0]?.[0] ?? name;
  }
}

function byLatestChange(a: RunState, b: RunState): number {
  return Date.parse(b.updated_at) - Date.parse(a.updated_at);
}

export function assertRunNames(names: readonly string[]): void {
  const bad = names.find((name) => !isRunId(name));
  if (bad !== undefined) throw new TgpError("USAGE", `"${bad}" cannot be a run's id.`, "List the runs: tgp runs");
}
