// Brings the remote's runs that wait for a person into this clone, so that a reviewer need not be sent an id.

import type { RemoteOptions } from "../../git/remote.ts";
import type { Repository } from "../../git/repository.ts";
import { awaitOrError, TgpError } from "../../run/errors.ts";
import { everyTip } from "../../store/archive.ts";
import { defaultRemote, fetchRuns, listPlaces } from "../../store/remote-runs.ts";
import { loadRun } from "../../store/runs.ts";
import { syncRuns, warningsOf } from "../../store/sync.ts";
import { type Caller, type Context, openContext } from "../call/context.ts";
import { SILENCE_S, transportOf } from "../call/sharing.ts";

/** Gives warnings: a remote that is out of reach leaves the list as this clone knows it. */
export async function takeWaitingRuns(caller: Caller): Promise<string[]> {
  const { context } = openContext(caller);
  const remote = defaultRemote(context.repo);
  const warnings = remote === undefined ? [] : await awaitOrError(take(context, remote));
  return warnings instanceof TgpError
    ? [`The remote's runs are not listed. ${warnings.message} ${warnings.hint}`]
    : warnings;
}

async function take(context: Context, remote: string): Promise<string[]> {
  const { repo, interactive, signal } = context;
  const options: RemoteOptions = { interactive, signal, silenceS: SILENCE_S };
  const live = Object.values(await listPlaces(repo, remote, "", options)).flatMap((place) => [...place.live]);
  const ours = everyTip(repo);
  const unequal = live.filter(([id, tip]) => ours.get(id) !== tip).map(([id]) => id);
  if (unequal.length === 0) return [];
  const news = [...(await fetchRuns(repo, remote, unequal, options))].filter(([id, { tip }]) => ours.get(id) !== tip);
  const ended = endings(
    repo,
    news.map(([, { tip }]) => tip),
  );

  // One that is here already is brought up to date too: someone else may have approved it since.
  const wanted: string[] = [];
  for (const [id, { tip }] of news) {
    if (ours.has(id) || (!ended.has(tip) && (await waits(repo, id, tip)))) wanted.push(id);
  }
  const transport = await transportOf(context);
  const outcomes = await syncRuns(repo, remote, wanted, { ...options, transport });
  return warningsOf(outcomes);
}

/** The tips that end a run. Nearly all do, and one git call spares replaying them. */
function endings(repo: Repository, tips: string[]): Set<string> {
  const input = tips.map((tip) => `${tip}\n`).join("");
  const changes = repo
    .text(["diff-tree", "--stdin", "-r", "--root", "--name-only"], { input })
    .split(/^(?=[0-9a-f]{40,}$)/m);
  const isEnding = (files: string): boolean => /^events\/.*-(run_completed|aborted)\.json$/m.test(files);
  return new Set(changes.filter(isEnding).map((files) => files.slice(0, files.indexOf("\n"))));
}

async function waits(repo: Repository, id: string, tip: string): Promise<boolean> {
  const run = await awaitOrError(loadRun(repo, id, tip));
  return !(run instanceof TgpError) && run.state.tasks.some(({ status }) => status === "awaiting_approval");
}
