// The runs that the git hooks must consider, and the note by which hooks/tgp.sh knows without Node that none is open.
// The note lists the first lines of the local files that it rests on. If one of those changes or is deleted, it is ignored.
import { join } from "node:path";
import type { Repository } from "../git/repository.ts";
import { runChange } from "../run/change.ts";
import type { PathState } from "../run/events.ts";
import type { RunState } from "../run/state.ts";
import { readCache } from "../store/cache.ts";
import { worktreeId, worktreeRuns } from "../store/local.ts";
import { readIfThere, writeDisposable } from "../system/files.ts";
import { runsHere } from "./current-run.ts";
import { isOnThisBranch } from "./run-branch.ts";

const LIST = "tgp/runs.json";

export interface HookRuns {
  /** The open runs of the checked-out branch. `elsewhere` has those of other branches. */
  open: RunState[];
  elsewhere: RunState[];
  finished: RunState[];
}

/** The runs that could stop or label a commit in this worktree. If none is open, this writes the note. */
export async function runsForHooks(repo: Repository): Promise<HookRuns> {
  const states = (await runsHere(repo)).map(({ state }) => state).filter(({ scope }) => scope !== null);
  const open = states.filter(({ status }) => status === "open");
  const finished = states.filter(({ status }) => status === "done");
  if (open.length === 0) noteNoOpenRun(repo, finished);
  const here = open.filter((state) => isOnThisBranch(repo, state, state === states[0]));
  return { open: here, elsewhere: open.filter((state) => !here.includes(state)), finished };
}

function noteNoOpenRun(repo: Repository, finished: RunState[]): void {
  const firstLine = (folder: string, file: string): string => readIfThere(join(folder, file))?.split("\n", 1)[0] ?? "";
  // A run that opens here becomes the current one. That changes the list, or else the current run's cached state.
  const lines = [`worktree ${LIST} ${firstLine(repo.gitDir, LIST)}`];
  const [id] = worktreeRuns(repo) ?? [];
  if (id) {
    const file = `tgp/runs/${id}/state`;
    lines.push(`common ${file} ${firstLine(repo.commonDir, file)}`);
    // Read the state after its first line. A run that opens in between is then either seen here, or makes the note stale.
    const state = readCache(repo, id)?.state;
    if (state?.status === "open" && state.scope !== null && state.worktree === worktreeId(repo)) return;
  }
  const patterns = finished.flatMap((state) => runChange(state.marks)).flatMap(asInRawDiff);
  for (const [name, rows] of Object.entries({ finished: patterns, idle: [...lines, "end"] })) {
    const [file, text] = [join(repo.gitDir, "tgp", name), rows.map((row) => `${row}\n`).join("")];
    if (readIfThere(file) !== text) writeDisposable(file, text);
  }
}

/** What `git diff --raw` shows when a commit brings this entry. */
function asInRawDiff({ to, base }: PathState): string[] {
  if (to) return ["A", "M", "T"].map((status) => `${to.blob} ${status}`);
  return base ? [`${base.blob} 0000000`] : [];
}
