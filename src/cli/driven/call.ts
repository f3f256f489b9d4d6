// What `tgp run` and `tgp tend` share: the live view, signals, and the exit code.
import type { Caller } from "../../app/call/context.ts";
import type { Watcher } from "../../driver/monitor.ts";
import type { Batch, BatchRow } from "../../driver/outcome.ts";
import { duration, oneLine } from "../../run/text.ts";
import type { Activity } from "../../store/activity.ts";
import { write } from "../../system/fast/output.ts";
import { FRAME_MS, ProgressView, spinner } from "../progress.ts";
import { EXIT, type Reply, type Style, type Terminal } from "../reply.ts";
import { interruptible } from "../verify/formats.ts";
import { prettyBatch, usageInWords } from "./outcome.ts";

export async function driving(
  given: Caller,
  { style }: Terminal,
  isBatch: boolean,
  work: (caller: Caller, view: LiveView) => Promise<Reply>,
): Promise<Reply> {
  const view = new LiveView(style, { isLive: given.onProgress !== undefined, isBatch });
  try {
    return await work(interruptible({ ...given, onProgress: undefined }), view);
  } finally {
    view.close();
  }
}

export function batchReply(batch: Batch): Reply {
  return { json: batch, pretty: (style) => prettyBatch(batch, style), exit: exitFor(batch.runs) };
}

export function exitFor(runs: BatchRow[]): number {
  const exits = runs.map((run) => {
    const { state, error } = run;
    if (error?.code === "INTERRUPTED") return EXIT.interrupted;
    if (error) return error.code === "LIMIT_REACHED" ? EXIT.failed : EXIT.refused;
    return (state === "blocked" || state === "aborted") && !("left" in run) ? EXIT.failed : EXIT.ok;
  });
  return [EXIT.interrupted, EXIT.refused, EXIT.failed].find((exit) => exits.includes(exit)) ?? EXIT.ok;
}

const SHOWN_LINES = 5;
const SHOWN_RUNS = 10;

/** What `tgp run` shows on stderr while it works. On a terminal, what is going on now stays below the notes. */
class LiveView implements Watcher {
  private readonly activities = new Map<string, Activity>();
  private readonly region: ProgressView;
  private readonly timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly style: Style,
    private readonly mode: { isLive: boolean; isBatch: boolean },
  ) {
    this.region = new ProgressView(style);
    this.timer = mode.isLive ? setInterval(() => this.draw(), FRAME_MS) : undefined;
  }

  onActivity: NonNullable<Watcher["onActivity"]> = (runId, activity) => {
    const before = this.activities.get(runId);
    if (activity.phase === "stopped" || activity.phase === "waiting") {
      this.activities.delete(runId);
      // A question may follow at once.
      this.region.clear();
    } else this.activities.set(runId, activity);
    if (this.mode.isLive) return;
    const { gate, lines } = activity;
    if (gate && gate !== before?.gate) this.print(runId, `  gate: ${oneLine(gate, 200)}`);
    if (lines.length > 0 && lines !== before?.lines && !this.mode.isBatch) this.print(runId, `  │ ${lines.at(-1)}`);
  };

  onNote: NonNullable<Watcher["onNote"]> = (runId, tone, text) => {
    const { green, red, cyan } = this.style;
    this.print(runId, `${{ good: green("✓"), bad: red("✗"), plain: cyan("▸") }[tone]} ${text}`);
  };

  close(): void {
    clearInterval(this.timer);
    this.region.clear();
  }

  private print(runId: string, line: string): void {
    this.region.clear();
    write(2, `${this.named(runId)}${line}\n`);
  }

  private named(runId: string): string {
    return this.mode.isBatch ? `${this.style.dim(runId)} ` : "";
  }

  private draw(): void {
    const { dim, cyan } = this.style;
    const lines = [...this.activities].slice(0, SHOWN_RUNS).flatMap(([runId, activity]) => {
      const { task, agent, phase, gate = "gates", since, usage } = activity;
      const others: Partial<Record<Activity["phase"], string>> = {
        gates: oneLine(gate, 60),
        queued: "waits for its turn at the gates",
        retrying: `${agent} (backing off)`,
      };
      const doing = others[phase] ?? agent;
      const figures = `${duration(Date.now() - since)}, so far ${usageInWords(usage)}`;
      return [
        `${cyan(spinner(Date.now()))} ${this.named(runId)}${oneLine(task ?? "")}: ${doing}  ${dim(figures)}`,
        ...activity.lines.slice(this.mode.isBatch ? -1 : -SHOWN_LINES).map((line) => dim(`  │ ${line}`)),
      ];
    });
    if (lines.length > 0) this.region.draw(lines);
  }
}
