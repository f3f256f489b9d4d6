// Fetches what a verification lacks. It writes only below refs/tgp/fetched/, so no branch or run of the user's moves.
import { fetchRefs, type RemoteOptions } from "../git/remote.ts";
import type { Repository } from "../git/repository.ts";
import { resolveCommit } from "../git/trunk.ts";
import { TgpError } from "../run/errors.ts";
import { ARCHIVE } from "../store/archive.ts";
import { RUNS } from "../store/refs.ts";
import { isShallow } from "./range.ts";
import { copiesOf, FETCHED } from "./runs/search.ts";

const FIRST_DEPTH = 100;
const DEPTHS = ["--deepen=100", "--deepen=2000", "--unshallow"];

export class Fetcher {
  /** A failed fetch can only leave a path uncovered, so it is a warning and the verdict goes ahead. */
  readonly failures = new Set<string>();
  private readonly sources: { remote: string; into: typeof FETCHED.remote }[];
  private readonly tips: string[] = [];
  private readonly depths = [...DEPTHS];
  private hasArchive = false;

  constructor(
    private readonly repo: Repository,
    private readonly remote: string,
    fork: string | undefined,
    private readonly options: RemoteOptions & { deepens?: false },
  ) {
    this.sources = [{ remote, into: FETCHED.remote }, ...(fork ? [{ remote: fork, into: FETCHED.fork }] : [])];
  }

  /** The commit that a revision names, fetched if this clone lacks it. */
  async commit(revision: string): Promise<string | undefined> {
    const known = resolveCommit(this.repo, revision);
    if (known) return this.noted(known);
    if (!/^([0-9a-f]{40}|[0-9a-f]{64})$/.test(revision)) {
      const name = revision.replace(/^refs\/(heads|remotes)\//, "");
      const prefix = `${this.remote}/`;
      return this.branch(name.startsWith(prefix) ? name.slice(prefix.length) : name);
    }
    for (const { remote } of this.sources) {
      if (await this.fetch(remote, [revision], this.firstDepth())) return this.noted(revision);
    }
    return undefined;
  }

  /** The tip of the first of these branches that the remote has. A fork is never asked, since this may be the base. */
  async branch(...names: string[]): Promise<string | undefined> {
    const valid = names.filter((name) => this.repo.maybe(["check-ref-format", `refs/heads/${name}`]) !== undefined);
    const into = "refs/tgp/fetched/heads/";
    const wild = valid.length > 1 ? "*" : "";
    const refspecs = valid.map((name) => `+refs/heads/${name}${wild}:${into}${name}${wild}`);
    if (!(await this.fetch(this.remote, refspecs, ["--prune", ...this.firstDepth()]))) return undefined;
    const tip = valid.map((name) => resolveCommit(this.repo, `${into}${name}`)).find(Boolean);
    return tip && this.noted(tip);
  }

  /** Without ids, every run that is not archived. */
  async runs(ids?: readonly string[]): Promise<void> {
    await this.runsByPrefix(ids ?? [""]);
    // The archive is large, so it is fetched only for a run that has no ref of its own.
    const namespaces = this.sources.flatMap(({ into }) => Object.values(into));
    if (ids && copiesOf(this.repo, namespaces, ids).size < new Set(ids).size) await this.archive();
  }

  async archive(): Promise<void> {
    if (!this.hasArchive) await this.runsByPrefix([ARCHIVE]);
    this.hasArchive = true;
  }

  private async runsByPrefix(ids: readonly string[]): Promise<void> {
    for (const { remote, into } of this.sources) {
      // A pattern that matches nothing is no error, where a missing name would fail the whole fetch.
      const refspecs = ids.flatMap((id) => [
        `+${RUNS}${id}*:${into.refs}${id}*`,
        `+refs/heads/tgp/runs/${id}*:${into.branches}${id}*`,
      ]);
      const left = ids.includes(ARCHIVE) ? [] : [`^${RUNS}${ARCHIVE}`, `^refs/heads/tgp/runs/${ARCHIVE}`];
      await this.fetch(remote, [...refspecs, ...left], ["--prune"]);
    }
  }

  /** Commits that the remote may keep though no branch has them any more. False if none came. */
  async commits(ids: readonly string[]): Promise<boolean> {
    let came = false;
    for (const id of ids) came = (!resolveCommit(this.repo, id) && (await this.commit(id)) !== undefined) || came;
    return came;
  }

  /** More history for a shallow clone. False if there is no more to get. */
  async deepen(): Promise<boolean> {
    const depth = this.depths.shift();
    if (depth === undefined || this.options.deepens === false || !isShallow(this.repo)) return false;
    // The head may be known only to the fork, or to this clone alone.
    const attempts = [this.tips, ...this.tips.map((tip) => [tip])];
    for (const tips of attempts) {
      for (const { remote } of this.sources) if (await this.fetch(remote, tips, [depth])) return true;
    }
    return false;
  }

  private noted(tip: string): string {
    this.tips.push(tip);
    return tip;
  }

  /** A depth would cut short a clone that is already deeper. */
  private firstDepth(): string[] {
    const depth = Number(this.repo.maybe(["rev-list", "--count", `--max-count=${FIRST_DEPTH}`, "HEAD", "--"]));
    return depth < FIRST_DEPTH && isShallow(this.repo) ? [`--depth=${FIRST_DEPTH}`] : [];
  }

  private async fetch(remote: string, refspecs: readonly string[], flags: string[]): Promise<boolean> {
    try {
      await fetchRefs(this.repo, remote, refspecs, { ...this.options, flags });
      return true;
    } catch (error) {
      if (!(error instanceof TgpError) || error.code !== "REMOTE_FAILED") throw error;
      this.failures.add(error.message);
      return false;
    }
  }
}
