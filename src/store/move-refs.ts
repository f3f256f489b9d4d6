import { DURABLE } from "../git/durability.ts";
import { gitFailure, type Repository } from "../git/repository.ts";
import type { TgpError } from "../run/errors.ts";
import { outwaitLock } from "./locks.ts";

export interface RefMove {
  ref: string;
  to: string;
  /** What the ref must hold now: null for nothing. Left out, anything will do. */
  from?: string | null;
}

const MOST_LOOSE_REFS = 1000;

/** Moves all of these refs or none, durably. Gives the failure, which may only be that one of them had moved. */
export async function moveRefs(repo: Repository, moves: readonly RefMove[]): Promise<TgpError | undefined> {
  if (moves.length === 0) return undefined;
  const args = [...DURABLE, "update-ref", "--stdin"];
  const line = ({ ref, to, from }: RefMove): string =>
    from === null ? `create ${ref} ${to}\n` : `update ${ref} ${to}${from ? ` ${from}` : ""}\n`;
  const input = moves.map(line).join("");
  for (let tries = 1; ; tries++) {
    const result = repo.attempt(args, { input });
    if (result.status === 0) {
      packAfter(repo, moves.length);
      return undefined;
    }
    if (tries === 3) return gitFailure(args, result);
    for (const { ref } of moves) await outwaitLock(repo, ref);
  }
}

/** Thousands of loose refs slow the user's every fetch, and `git gc --auto` does not count them. */
function packAfter(repo: Repository, moved: number): void {
  if (moved < MOST_LOOSE_REFS || repo.maybe(["config", "--type=bool", "gc.packRefs"]) === "false") return;
  repo.attempt([...DURABLE, "pack-refs", "--all"]);
}
