// Where a run's page gets what it shows: the server, or the data inside an exported file.
import type { Review } from "../../app/people/review.ts";
import type { TimelineEntry } from "../../run/views/timeline.ts";
import type { Diff, FilePair } from "../../server/views/diff.ts";
import type { Exported } from "../../server/views/export.ts";
import type { Log } from "../../server/views/logs.ts";
import type { PageTask, PageView, Window } from "../../server/views/page-view.ts";
import { ApiError, call, follow, get, type Listener, post } from "./api.ts";

export interface RunSource {
  follow: (window: Window, listener: Listener<PageView>) => () => void;
  /** Missing where the past is not on offer. */
  at?: (step: number, window: Window) => Promise<PageView>;
  /** The last `limit` events up to a commit. */
  timeline: (at: string, limit: number, task?: string) => Promise<{ events: TimelineEntry[]; total: number }>;
  diff: (at: string, of?: { task: string; attempt?: boolean }) => Promise<Diff>;
  review: (task: string, query: { at?: string; ruling?: "skip" }) => Promise<Review>;
  /** Without `tail`, all of it. */
  log: (name: string, tail?: number) => Promise<Log>;
  /** The rest are missing in an export, which holds no file and is read-only. */
  compare?: (pairs: FilePair[], options?: { whole: boolean }) => Promise<Diff>;
  unreported?: (task: string) => Promise<Diff>;
  act?: (path: string, body: object) => Promise<{ warnings?: string[] }>;
}

export function liveRun(id: string): RunSource {
  const url = (path: string, query: object = {}): string => {
    const given = Object.entries(query).filter(([, value]) => value !== undefined && value !== false);
    return `runs/${id}${path}?${new URLSearchParams(given)}`;
  };
  const ofTask = (task: string, name: string): string => `/tasks/${encodeURIComponent(task)}/${name}`;
  return {
    follow: (window, listener) => follow(url("/events", window), url("", window), listener),
    at: (step, window) => get(url("", { ...window, step })),
    timeline: (at, limit, task) => get(url("/timeline", { at, limit, task })),
    diff: (at, of) => get(url("/diff", { at, ...of, renames: true })),
    review: (task, query) => get(url(ofTask(task, "review"), query)),
    async log(name, tail) {
      const response = await call(url(`/logs/${name}`, { tail }));
      const size = response.headers.get("Tgp-Log-Size");
      return { text: await response.text(), size: size === null ? undefined : Number(size) };
    },
    compare: (pairs, options) => post(url("/compare"), { pairs, ...options }),
    unreported: (task) => get(url(ofTask(task, "unreported"))),
    act: (path, body) => post(url(`/${path}`), body),
  };
}

export function exportedRun({ frames, stages, tasks, events, diffs, evidence, logs }: Exported): RunSource {
  const lacks = (message: string): never => {
    throw new ApiError({ code: "NOT_FOUND", message, hint: "" });
  };
  const last = frames.at(-1) ?? lacks("The export holds no run.");
  const eventsTo = (commit: string): TimelineEntry[] =>
    events.slice(0, events.findLastIndex((event) => event.commit === commit) + 1);
  const viewOf = (frame: typeof last): PageView => ({
    ...frame,
    stages: frame.stages
      .flatMap((place) => stages[place] ?? [])
      .map((stage) => ({ ...stage, tasks: stage.tasks.flatMap((place) => tasks[place] ?? []) })),
    events: eventsTo(frame.commit),
  });
  const atEnd = <Value>(at: string | undefined, value: Value | undefined): Value =>
    (at === last.commit && value) || lacks("An export lists changed files only as of its last step.");
  return {
    follow(_window, listener) {
      listener.data(viewOf(last));
      return () => {};
    },
    at: frames.length > 1 ? async (step) => viewOf(frames[step - 1] ?? last) : undefined,
    async timeline(at, limit, task) {
      const told = eventsTo(at).filter(({ task_id }) => task === undefined || task_id === task);
      return { events: told.slice(-limit), total: told.length };
    },
    diff: async (at, of) =>
      of?.attempt ? lacks("An export holds no files of a failed attempt.") : atEnd(at, diffs[of?.task ?? ""]),
    review: async (task, { at }) => ({ ...atEnd(at, evidence[task]), ...atEnd(at, diffs[""]), unreported: [] }),
    log: async (name) => ({ text: logs[name] ?? lacks("An export holds no local logs.") }),
  };
}

/** What every part of a run's page is given. */
export interface RunProps {
  view: PageView;
  source: RunSource;
  /** Shows a task in the panel. Unless `reveal` is false, a narrow screen also opens the panel. */
  onSelect: (taskId: string, reveal?: boolean) => void;
}

export type TaskProps = RunProps & { task: PageTask };
