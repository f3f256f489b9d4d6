// What driven agents have used.
import type { RunEvent, Spend } from "../events.ts";

/** Tokens and cost are absent where no agent told them. */
export type Usage = Omit<Spend, "agent">;

export const NO_USAGE: Usage = { ms: 0 };

export function addUsage(a: Usage, b: Partial<Usage>): Usage {
  const sum = (key: keyof Usage): number | undefined => (b[key] === undefined ? a[key] : (a[key] ?? 0) + b[key]);
  const cost = sum("cost_usd");
  return {
    ms: sum("ms") ?? 0,
    tokens_in: sum("tokens_in"),
    tokens_out: sum("tokens_out"),
    cost_usd: cost && Math.round(cost * 1e6) / 1e6,
  };
}

/** Each entry is what one agent used on one task since the entry before, so they add up. */
export function spendsOf(events: readonly RunEvent[]): (Spend & { task: string })[] {
  return events.flatMap((event) => ("spend" in event && event.spend ? { ...event.spend, task: event.task } : []));
}
