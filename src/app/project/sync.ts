import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { listRemotes, shownRemote } from "../../git/remote.ts";
import { TgpError } from "../../run/errors.ts";
import { listed } from "../../run/text.ts";
import { assertWritable } from "../../store/local.ts";
import { defaultRemote, type Transport } from "../../store/remote-runs.ts";
import { syncRuns } from "../../store/sync.ts";
import type { SyncOutcome } from "../../store/sync-plan.ts";
import { readConfig } from "../../workflow/read-config.ts";
import { type Caller, type Context, openContext } from "../call/context.ts";
import type { Input } from "../table/commands.ts";

export interface SyncReport {
  /** False if some run could not be brought level. A conflict is settled, so it does not count. */
  ok: boolean;
  remote: string;
  transport: Transport;
  /** Every run but those that were level already, which are only counted. */
  runs: SyncOutcome[];
  up_to_date: number;
}

/** Exchanges every run with a remote. */
export async function sync(caller: Caller, input: Input<"sync">): Promise<SyncReport> {
  const { context } = openContext(caller);
  const { repo, interactive, signal } = context;
  const remote = chosenRemote(context, input.remote, "tgp sync");
  const { transport } = (await readConfig(repo)).config;
  assertWritable(repo);
  const outcomes = await syncRuns(repo, remote, undefined, { transport, interactive, signal });
  const runs = outcomes.filter(({ outcome }) => outcome !== "up_to_date");
  return {
    ok: runs.every((run) => !("error" in run)),
    remote: shownRemote(repo, remote),
    transport,
    runs,
    up_to_date: outcomes.length - runs.length,
  };
}

/** `command` is what takes the remote's name, for a hint. */
export function chosenRemote({ repo, cwd }: Context, given: string | undefined, command: string): string {
  const names = [...listRemotes(repo).keys()];
  const remote = given ?? defaultRemote(repo, names);
  if (remote && names.includes(remote)) return remote;
  // Git is run at the root, where a relative path would lead elsewhere.
  if (remote && existsSync(resolve(cwd, remote))) return resolve(cwd, remote);
  if (remote && /[:/\\]/.test(remote)) return remote;
  if (names.length === 0) {
    throw new TgpError(
      "USAGE",
      "This repository has no remote.",
      "Add one (git remote add origin <url>), or give a URL.",
    );
  }
  const message = given === undefined ? "No remote is the default one." : `There is no remote "${given}".`;
  throw new TgpError("USAGE", message, `Name one of ${listed(names)}, or give a URL: ${command} ${names[0]}`);
}
