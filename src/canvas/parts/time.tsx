import type { ComponentChildren } from "preact";
import { dollars, duration } from "../../run/text.ts";
import type { Usage } from "../../run/views/spend.ts";
import { useNow } from "../data/loading.ts";

/** "3 min, 52K tokens, $0.41", of what the agent told. */
export function spent({ ms, tokens_in = 0, tokens_out = 0, cost_usd }: Usage): string {
  const tokens = tokens_in + tokens_out;
  const parts = [
    tokens > 0 && `${tokens.toLocaleString("en", { notation: "compact" })} tokens`,
    cost_usd !== undefined && dollars(cost_usd),
  ];
  return [duration(ms), ...parts].filter(Boolean).join(", ");
}

export function Ago({ time }: { time: string }): ComponentChildren {
  const age = useNow(20_000) - Date.parse(time);
  return <Moment time={time} text={age < 60_000 ? "just now" : `${duration(age)} ago`} />;
}

export function Since({ time }: { time: string }): ComponentChildren {
  return <Moment time={time} text={duration(useNow(1000) - Date.parse(time))} />;
}

const CLOCK = { hour: "2-digit", minute: "2-digit", second: "2-digit", hourCycle: "h23" } as const;
const THIS_YEAR = new Intl.DateTimeFormat(undefined, { month: "short", day: "numeric", ...CLOCK });
const FULL = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "medium" });

export function Moment({ time, text }: { time: string; text?: string }): ComponentChildren {
  const date = new Date(time);
  return (
    <time dateTime={time} title={FULL.format(date)}>
      {text ?? (date.getFullYear() === new Date().getFullYear() ? THIS_YEAR : FULL).format(date)}
    </time>
  );
}
