// Reads runs from their commits, with three git processes however many there are.

import { readObjects, records } from "../git/objects.ts";
import type { Repository } from "../git/repository.ts";
import { orError, TgpError } from "../run/errors.ts";
import { eventSchema, type RunEvent } from "../run/events.ts";
import { FORMAT } from "../run/format.ts";
import { corrupt, type RunState } from "../run/state.ts";
import { replay } from "../run/steps/replay.ts";
import { matchGlobs } from "../system/globs.ts";
import { eventPath, WORKFLOW_PATH } from "./refs.ts";

/** The events of one decision. */
export interface RunCommit {
  id: string;
  events: RunEvent[];
}

interface TreeChange {
  status: string;
  blob: string;
  path: string;
}

// Bounds the memory of reading thousands of runs.
const BATCH = 250;

/** A run's commits up to `tip`, oldest first; with `after`, only the later ones. It never reads the cache. */
export function readHistory(repo: Repository, tip: string, after?: string): RunCommit[] {
  const history = readHistories(repo, [tip], after).get(tip) ?? corrupt("its ref is empty");
  if (history instanceof TgpError) throw history;
  return history;
}

/** The history at each tip, or what is wrong with it. One bad run hides no other. */
export function readHistories(
  repo: Repository,
  tips: readonly string[],
  after?: string,
): Map<string, RunCommit[] | TgpError> {
  if (tips.length === 0) return new Map();
  const batch = orError(() => readBatch(repo, tips, after));
  if (!(batch instanceof TgpError)) return batch;
  if (batch.code !== "GIT_FAILED") throw batch;
  if (tips.length === 1) return new Map(tips.map((tip) => [tip, orError(() => corrupt(batch.message))]));
  const half = tips.length >> 1;
  return new Map([...readHistories(repo, tips.slice(0, half)), ...readHistories(repo, tips.slice(half))]);
}

/** Replays a history, checking each step. `visit` sees each event with the state before it. */
export function replayHistory(
  id: string,
  commits: readonly RunCommit[],
  start?: RunState,
  visit?: (before: RunState | undefined, event: RunEvent) => void,
): RunState {
  const events = commits.flatMap((commit) => commit.events);
  const state = replay(start, events, matchGlobs, visit);
  return state.id === id ? state : corrupt(`its ref is named ${id} but it is the record of another run`);
}

/** Each run's state at its tip and its events, or what is wrong with it. */
export function* replayRuns(
  repo: Repository,
  runs: readonly (readonly [id: string, tip: string])[],
): Generator<{ id: string; tip: string; state: RunState | TgpError; events: RunEvent[] }> {
  for (let start = 0; start < runs.length; start += BATCH) {
    const batch = runs.slice(start, start + BATCH);
    const tips = batch.map(([, tip]) => tip);
    const histories = readHistories(repo, tips);
    for (const [id, tip] of batch) {
      const history = histories.get(tip) ?? [];
      if (history instanceof TgpError) yield { id, tip, state: history, events: [] };
      else
        yield {
          id,
          tip,
          state: orError(() => replayHistory(id, history)),
          events: history.flatMap(({ events }) => events),
        };
    }
  }
}

function readBatch(
  repo: Repository,
  tips: readonly string[],
  after: string | undefined,
): Map<string, RunCommit[] | TgpError> {
  const input = [...tips, ...(after ? [`^${after}`] : []), ""].join("\n");
  const lines = repo.text(["rev-list", "--parents", "--stdin"], { input }).split("\n").filter(Boolean);
  const parents = new Map(lines.map((line) => line.split(" ")).map(([id = "", ...rest]) => [id, rest]));
  const changes = readChanges(repo, [...parents.keys()]);
  const blobs = [...changes.values()].flatMap((files) => files.filter(isEventFile).map(({ blob }) => blob));
  const contents = readObjects(repo, blobs);
  const texts = new Map(blobs.map((blob, index) => [blob, contents[index]]));

  const historyAt = (tip: string): RunCommit[] => {
    const chain: string[] = [];
    for (let id: string | undefined = tip; id !== after; id = parents.get(id)?.[0]) {
      if (id === undefined || parents.get(id) === undefined) return corrupt("its commits do not form one line");
      if (parents.get(id)?.[1]) corrupt(`commit ${id.slice(0, 12)} is a merge`);
      chain.push(id);
    }
    return chain.reverse().map((id, index) => {
      const files = changes.get(id) ?? [];
      // The format is read before anything is judged by it.
      const events = files.filter(isEventFile).map(({ blob, path }) => parseEvent(texts.get(blob), path));
      assertOnlyAdds(id, files, index === 0 && !after);
      return { id, events: events.sort((a, b) => a.seq - b.seq) };
    });
  };
  return new Map(tips.map((tip) => [tip, orError(() => historyAt(tip))]));
}

export function readChanges(repo: Repository, commits: string[]): Map<string, TreeChange[]> {
  const flags = ["--stdin", "-r", "-z", "--root", "--raw", "--no-abbrev", "--no-renames"];
  const fields = records(repo.bytes(["diff-tree", ...flags], { input: commits.map((id) => `${id}\n`).join("") }));
  const changes = new Map<string, TreeChange[]>();
  let files: TreeChange[] = [];
  for (let index = 0; index < fields.length; index++) {
    const field = fields[index] ?? "";
    if (field.startsWith(":")) {
      const [, , , blob = "", status = ""] = field.split(" ");
      files.push({ status, blob, path: fields[++index] ?? "" });
    } else {
      files = [];
      changes.set(field, files);
    }
  }
  return changes;
}

function isEventFile({ status, path }: TreeChange): boolean {
  return status === "A" && path.startsWith("events/");
}

function assertOnlyAdds(commit: string, files: TreeChange[], isFirst: boolean): void {
  const name = `commit ${commit.slice(0, 12)}`;
  for (const { status, path } of files) {
    if (status !== "A") corrupt(`${name} ${status === "D" ? "removes" : "changes"} ${path}`);
    if (!/^(events|logs)\//.test(path) && !(isFirst && path === WORKFLOW_PATH)) corrupt(`${name} adds ${path}`);
  }
  if (!files.some(isEventFile)) corrupt(`${name} holds no event`);
  if (isFirst && !files.some(({ path }) => path === WORKFLOW_PATH)) corrupt(`it has no ${WORKFLOW_PATH}`);
}

export function parseEvent(content: Buffer | undefined, path: string): RunEvent {
  let data: unknown;
  try {
    data = JSON.parse(content?.toString() ?? "");
  } catch {
    corrupt(`${path} is ${content ? "not JSON" : "missing"}`);
  }
  const format = typeof data === "object" && data !== null && "format" in data ? data.format : 1;
  if (typeof format === "number" && format > FORMAT) {
    throw new TgpError(
      "FORMAT_TOO_NEW",
      `The run is in format ${format}, and this tgp reads up to ${FORMAT}.`,
      "Upgrade tgp.",
    );
  }
  const parsed = eventSchema.safeParse(data);
  if (!parsed.success || Number(format) < 1) return corrupt(`${path} is not a valid event`);
  return eventPath(parsed.data) === path ? parsed.data : corrupt(`${path} holds another event than its name says`);
}
