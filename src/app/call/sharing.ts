// A shared run is fetched before it changes and pushed after. Out of reach of its remote, it goes on with a warning.

import type { RemoteOptions } from "../../git/remote.ts";
import { isAncestor } from "../../git/trunk.ts";
import { awaitOrError, type Refusal, TgpError } from "../../run/errors.ts";
import type { RunState } from "../../run/state.ts";
import { isRunId, runRef } from "../../store/refs.ts";
import { defaultRemote, fetchRuns, remoteHolding, type Transport } from "../../store/remote-runs.ts";
import { loadRun, type StoredRun } from "../../store/runs.ts";
import { forgetUnshared, noteUnshared } from "../../store/shortcuts.ts";
import { offerRuns, syncRuns, troubleOf } from "../../store/sync.ts";
import type { SyncOutcome } from "../../store/sync-plan.ts";
import { elapsed, sleep } from "../../system/clock.ts";
import { DEFAULT_CONFIG } from "../../workflow/config-defaults.ts";
import { readConfig } from "../../workflow/read-config.ts";
import type { Context } from "./context.ts";

// One call often decides twice, and need not ask the remote twice.
const FRESH_MS = 1000;
// A wait asks the remote less often the longer it has lasted.
const SLOWEST_WATCH_MS = 15_000;
// A remote that has just failed is not waited for again in the same call, unless that is a long one.
const RETRY_MS = 10_000;
// Short enough that an offline call still answers before an agent's client gives up.
export const SILENCE_S = 10;

const links = new WeakMap<Context, Link>();

/** The run's link to its remote, for the length of one call. Undefined if the run is not shared. */
export async function linkOf(context: Context, { id, sync }: RunState): Promise<Link | undefined> {
  const known = links.get(context);
  if (known?.id === id) return known;
  const { repo } = context;
  const remote = remoteHolding(repo, id) ?? (sync === "auto" ? defaultRemote(repo) : undefined);
  if (remote === undefined) {
    // With `sync: auto` a remote may be added later, so such a run is never noted as unshared.
    if (!sync) noteUnshared(repo, id);
    // A sync may have shared it between the question and the note.
    if (remoteHolding(repo, id)) forgetUnshared(repo, id);
    return undefined;
  }
  const link = new Link(context, id, remote, await transportOf(context));
  links.set(context, link);
  return link;
}

/** For `sync: auto`. */
export async function shareFromStart(context: Context, run: StoredRun): Promise<void> {
  const link = await linkOf(context, run.state);
  if (link) await link.push(run);
  else {
    context.warnings.push("The config says `sync: auto`, but there is no default remote, so this run is not shared.");
  }
}

/** A run that this clone has never seen, from the default remote, so that a person can act on a handed-over id. */
export async function fetchUnknownRun(context: Context, id: string): Promise<StoredRun | undefined> {
  const remote = isRunId(id) ? defaultRemote(context.repo) : undefined;
  if (remote === undefined) return undefined;
  const link = new Link(context, id, remote, await transportOf(context));
  const outcome = await link.sync();
  if (outcome?.outcome === "unreadable") throw TgpError.from(outcome.error);
  if (outcome === undefined) return undefined;
  links.set(context, link);
  return loadRun(context.repo, id);
}

/** A run that is archived here may have a ref on the default remote, after a recheck. Seen there, it is shared again. */
export async function shareIfReopened({ repo, interactive, signal }: Context, id: string): Promise<void> {
  const remote = defaultRemote(repo);
  if (remote) await awaitOrError(fetchRuns(repo, remote, [id], { interactive, signal, silenceS: SILENCE_S }));
}

/** A mistake in the config must not stop a run that is under way. */
export async function transportOf({ repo }: Context): Promise<Transport> {
  return ((await readConfig(repo).catch(() => undefined))?.config ?? DEFAULT_CONFIG).transport;
}

export class Link {
  private readonly places = new Map<string, Transport>();
  private readonly began = elapsed();
  private askedAt = Number.NEGATIVE_INFINITY;
  /** The warning about the last exchange, if that failed. */
  private trouble: string | undefined;

  constructor(
    private readonly context: Context,
    readonly id: string,
    readonly remote: string,
    private readonly transport: Transport,
  ) {}

  /** The run with the remote's news, if it is time to ask for them. */
  async fetch(run: StoredRun, watching = false): Promise<StoredRun> {
    const pause = watching ? Math.min(FRESH_MS + (elapsed() - this.began) / 20, SLOWEST_WATCH_MS) : FRESH_MS;
    if (elapsed() - this.askedAt < Math.max(pause, this.trouble ? RETRY_MS : 0)) return run;
    await this.sync();
    return loadRun(this.context.repo, this.id);
  }

  /** False if another clone got there first, so that this tip was set aside. */
  async push({ tip }: StoredRun): Promise<boolean> {
    if (this.trouble) return true;
    const offer = { id: this.id, tip, transport: this.places.get(this.id) ?? this.transport };
    const outcome = await this.exchange(() => offerRuns(this.context.repo, this.remote, [offer], this.options()));
    if (outcome?.outcome !== "refused") return true;
    await this.sync();
    // Look at the ref, not at this sync's outcome: another process of this clone may have settled the conflict.
    return isAncestor(this.context.repo, tip, runRef(this.id));
  }

  /** The run as it now stands, after a random pause that keeps two clones from meeting again. */
  async afterLostRace(losses: number): Promise<StoredRun> {
    if (losses > 1) {
      await sleep(Math.random() * 100 * losses);
      await this.sync();
    }
    return loadRun(this.context.repo, this.id);
  }

  sync(): Promise<SyncOutcome | undefined> {
    const options = { ...this.options(), transport: this.transport };
    return this.exchange(() => syncRuns(this.context.repo, this.remote, [this.id], options, this.places));
  }

  private options(): RemoteOptions {
    return { interactive: this.context.interactive, signal: this.context.signal, silenceS: SILENCE_S };
  }

  private async exchange(action: () => Promise<SyncOutcome[]>): Promise<SyncOutcome | undefined> {
    const { warnings } = this.context;
    const result = await awaitOrError(action());
    this.askedAt = elapsed();
    // Trouble that has passed is not worth the caller's attention.
    if (this.trouble) warnings.splice(warnings.lastIndexOf(this.trouble), 1);
    this.trouble = undefined;

    const outcome = result instanceof TgpError ? undefined : result[0];
    const problem: Refusal | undefined = result instanceof TgpError ? result : outcome && troubleOf(outcome);
    if (problem && outcome?.outcome === "conflict") warnings.push(`${problem.message} ${problem.hint}`);
    else if (problem) {
      const lead = "This shared run goes on in this clone alone until a later call or tgp sync gets through.";
      this.trouble = `${lead} ${problem.message} ${problem.hint}`;
      warnings.push(this.trouble);
    }
    return outcome;
  }
}
