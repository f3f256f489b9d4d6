// Keeps the open streams current. With none open, a change costs nothing.
import type { ServerResponse } from "node:http";
import type { RunState } from "../../run/state.ts";
import { elapsed } from "../../system/clock.ts";
import { activityOf } from "../views/activity.ts";
import { snapshotOf, type Window } from "../views/page-view.ts";
import { Histories, type History } from "./histories.ts";
import { type ListQuery, RunIndex } from "./run-index.ts";
import type { Worktrees } from "./worktrees.ts";

interface WatchedRun {
  feed: Feed;
  history: History;
  window?: Window;
  /** The commit and the activity that its last snapshot showed. */
  shown?: string;
}

const ACTIVITY_MS = 500;
const PING_MS = 2000;
// Git calls hold up every request, so the list may take at most a fifth of the time.
const LIST_REST = 4;

export class Live {
  private readonly runs = new Map<string, WatchedRun>();
  private readonly lists = new Map<string, { feed: Feed; query: ListQuery }>();
  private runsTimer: NodeJS.Immediate | undefined;
  private listTimer: NodeJS.Timeout | undefined;
  private listRestsUntil = 0;
  readonly histories: Histories;
  readonly index: RunIndex;
  readonly lastShown = new LastShown();

  constructor(readonly worktrees: Worktrees) {
    this.histories = new Histories(worktrees.own.repo);
    this.index = new RunIndex(worktrees.own.repo);
    setInterval(() => {
      for (const run of this.runs.values()) void this.orEnd(run.feed, () => this.show(run));
    }, ACTIVITY_MS).unref();
    setInterval(() => {
      for (const { feed } of [...this.runs.values(), ...this.lists.values()]) feed.ping();
      // A driver that stops moves no ref.
      this.scheduleLists();
    }, PING_MS).unref();
  }

  async followRun(name: string, window: Window | undefined, response: ServerResponse): Promise<void> {
    const history = await this.histories.read(name);
    const key = JSON.stringify([history.state.id, window]);
    const run = this.runs.get(key) ?? { feed: new Feed("snapshot", () => this.runs.delete(key)), history, window };
    run.history = history;
    this.show(run);
    this.runs.set(key, run);
    run.feed.join(response);
  }

  async followList(query: ListQuery, response: ServerResponse): Promise<void> {
    const listing = await this.index.list(query);
    const key = JSON.stringify(query);
    const list = this.lists.get(key) ?? { feed: new Feed("runs", () => this.lists.delete(key)), query };
    this.lists.set(key, list);
    list.feed.publish(listing);
    list.feed.join(response);
  }

  /** Some run may have changed. Notices that come together are acted on once. */
  changed(): void {
    this.index.invalidate();
    this.runsTimer ??= setImmediate(() => void this.refreshRuns());
    this.scheduleLists();
  }

  private scheduleLists(): void {
    if (this.lists.size === 0) return;
    this.listTimer ??= setTimeout(() => void this.refreshLists(), Math.max(5, this.listRestsUntil - elapsed()));
  }

  private async refreshRuns(): Promise<void> {
    this.runsTimer = undefined;
    for (const run of this.runs.values()) {
      await this.orEnd(run.feed, async () => {
        run.history = await this.histories.read(run.history.state.id);
        this.show(run);
      });
    }
  }

  private async refreshLists(): Promise<void> {
    this.listTimer = undefined;
    const began = elapsed();
    for (const { feed, query } of this.lists.values()) {
      await this.orEnd(feed, async () => feed.publish(await this.index.list(query)));
    }
    this.listRestsUntil = elapsed() + LIST_REST * (elapsed() - began);
  }

  private show(run: WatchedRun): void {
    const { commit, state } = run.history;
    const activity = activityOf(this.worktrees.own.repo, state);
    const showing = JSON.stringify([commit, activity]);
    if (run.shown === showing) return;
    run.feed.publish(snapshotOf(this.worktrees.contextOf(state), run.history, activity, run.window));
    if (!run.window) this.lastShown.note(state);
    run.shown = showing;
  }

  private async orEnd(feed: Feed, refresh: () => void | Promise<void>): Promise<void> {
    try {
      await refresh();
    } catch {
      feed.end();
    }
  }
}

/** Server-sent events. A feed makes each message once, however many listen. */
class Feed {
  /** Each listener, with the last message that it was sent. */
  private readonly listeners = new Map<ServerResponse, Buffer | undefined>();
  private message: Buffer | undefined;

  constructor(
    private readonly event: string,
    private readonly onEmpty: () => void,
  ) {}

  join(response: ServerResponse): void {
    // The last header tells nginx not to hold events back.
    response.writeHead(200, { "Content-Type": "text/event-stream; charset=utf-8", "X-Accel-Buffering": "no" });
    this.listeners.set(response, undefined);
    const leave = (): void => {
      if (this.listeners.delete(response) && this.listeners.size === 0) this.onEmpty();
    };
    response.on("drain", () => this.send(response)).on("close", leave);
    if (response.destroyed) leave();
    else this.send(response);
  }

  publish(data: object): void {
    const message = Buffer.from(`event: ${this.event}\ndata: ${JSON.stringify(data)}\n\n`);
    if (this.message?.equals(message)) return;
    this.message = message;
    for (const response of this.listeners.keys()) this.send(response);
  }

  /** Keeps proxies from closing a quiet stream, and lets the page tell one from a dead one. */
  ping(): void {
    for (const response of this.listeners.keys()) if (!response.writableNeedDrain) response.write(":\n\n");
  }

  /** A listener that calls again is told what went wrong. */
  end(): void {
    for (const response of this.listeners.keys()) response.end();
    this.listeners.clear();
    this.onEmpty();
  }

  /** Each message holds the whole state, so a slow listener skips to the latest and nothing piles up for it. */
  private send(response: ServerResponse): void {
    if (!this.message || response.writableNeedDrain || this.listeners.get(response) === this.message) return;
    this.listeners.set(response, this.message);
    response.write(this.message);
  }
}

const KEPT_RUNS = 1000;

/** A script need not say which report it rules on. It is then held to the one that the API last gave out. */
class LastShown {
  /** By run, the turn of each task that waited for a person. */
  private readonly turns = new Map<string, Map<string, string>>();

  note({ id, tasks }: RunState): void {
    const waiting = tasks.filter(({ status }) => status === "awaiting_approval");
    this.turns.delete(id);
    this.turns.set(id, new Map(waiting.map((task) => [task.id, task.turn])));
    for (const old of [...this.turns.keys()].slice(0, -KEPT_RUNS)) this.turns.delete(old);
  }

  turnOf(runId: string, taskId: string): string | undefined {
    return this.turns.get(runId)?.get(taskId);
  }

  /** After a ruling, the script's next one is meant for the next report. */
  forget(runId: string, taskId: string): void {
    this.turns.get(runId)?.delete(taskId);
  }
}
