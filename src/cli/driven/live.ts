// What `tgp run` shows on stderr while it works. On a terminal, what is going on now stays below the notes.
import type { Watcher } from "../../driver/monitor.ts";
import { oneLine } from "../../run/text.ts";
import type { Activity } from "../../store/activity.ts";
import { write } from "../../system/fast/output.ts";
import { duration } from "../columns.ts";
import { FRAME_MS, ProgressView, spinner } from "../progress.ts";
import type { Style } from "../reply.ts";
import { usageInWords } from "./outcome.ts";

const SHOWN_LINES = 5;
const SHOWN_RUNS = 10;

export class LiveView implements Watcher {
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

  onActivity: Watcher["onActivity"] = (runId, activity) => {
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

  onNote: Watcher["onNote"] = (runId, tone, text) => {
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
