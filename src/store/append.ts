import { rmSync } from "node:fs";
import { join } from "node:path";
import { DURABLE } from "../git/durability.ts";
import { gitFailure, KEEPING_MEMORY, type Repository } from "../git/repository.ts";
import type { RunEvent } from "../run/events.ts";
import { oneLine } from "../run/text.ts";
import { assertWritable } from "./local.ts";
import { outwaitLock } from "./move-refs.ts";
import { eventPath, readTip, runRef } from "./refs.ts";

export interface Addition {
  id: string;
  /** The tip that the decision saw; undefined for a new run. */
  parent: string | undefined;
  events: readonly RunEvent[];
  files: Record<string, string>;
  message: string;
}

/** Commits on top of `parent`, durably. Gives the new tip, or undefined if another writer got there first. */
export async function append(repo: Repository, addition: Addition): Promise<string | undefined> {
  // Git unpacks so few objects at once, so there is no use in compressing their pack.
  const args = [...DURABLE, "-c", "pack.compression=0", "fast-import", "--quiet", "--done", "--depth=0"];
  const input = `${commitCommand(addition)}get-mark :1\ndone\n`;
  for (let tries = 1; ; tries++) {
    // Only a fast-forward is accepted, and git checks that under the ref's lock.
    const result = repo.attempt(args, { input, env: KEEPING_MEMORY });
    const commit = result.stdout.toString().trim();
    if (result.status === 0) return commit;

    removeCrashReport(repo, result.stderr);
    const tip = readTip(repo, addition.id);
    if (commit !== "" && tip === commit) return commit;
    // An archived run has no ref until this commit makes one.
    if (tip !== undefined && tip !== addition.parent) return undefined;
    assertWritable(repo);
    const waited = await outwaitLock(repo, runRef(addition.id));
    if (tries >= (waited ? 20 : 3)) throw gitFailure(args, result);
  }
}

/** One commit, in the language of fast-import. */
export function commitCommand({ id, parent, events, files, message }: Addition): string {
  const [first] = events;
  const when = `${Math.floor(Date.parse(first?.at ?? "") / 1000)} +0000`;
  const [, name = "", email = "tgp@invalid"] = /^([^<]*)(?:<([^<>]*)>)?/.exec(oneLine(first?.by.name ?? "")) ?? [];
  const data = (text: string): string => `data ${Buffer.byteLength(text)}\n${text}\n`;
  const added = [
    ...Object.entries(files),
    ...events.map((event) => [eventPath(event), `${JSON.stringify(event, null, 2)}\n`]),
  ];
  return [
    `commit ${runRef(id)}\nmark :1\n`,
    `author ${name.replaceAll(">", "").trim() || "tgp"} <${email}> ${when}\ncommitter tgp <tgp@invalid> ${when}\n`,
    data(message),
    parent ? `from ${parent}\n` : "",
    ...added.map(([path, text = ""]) => `M 100644 inline ${path}\n${data(text)}`),
    "\n",
  ].join("");
}

function removeCrashReport(repo: Repository, stderr: string): void {
  const name = /fast_import_crash_\d+/.exec(stderr)?.[0];
  if (name) rmSync(join(repo.gitDir, name), { force: true });
}
