// Charts made of plain elements, so that they take the page's colours and need no library.
import type { ComponentChildren, RenderableProps } from "preact";
import type { Periods } from "../../app/reading/periods.ts";
import { counted, type Tone } from "../parts/appearance.ts";

/** Sizes, by the tone that each is drawn in. */
export type Segments = Partial<Record<Tone | "working", number>>;
/** What each tone stands for. */
export type Legend = Partial<Record<keyof Segments, string>>;
type Period = Periods["list"][number];

const DAY = new Intl.DateTimeFormat("en", { day: "numeric", month: "short", timeZone: "UTC" });
const MONTH = new Intl.DateTimeFormat("en", { month: "short", year: "numeric", timeZone: "UTC" });

export function Tile({
  title,
  legend = {},
  children,
}: RenderableProps<{ title: string; legend?: Legend }>): ComponentChildren {
  return (
    <section class="tile box" aria-label={title}>
      <header>
        <h2>{title}</h2>
        {Object.entries(legend).map(([tone, name]) => (
          <span key={name} class={`swatch note ${tone}`}>
            {name}
          </span>
        ))}
      </header>
      {children}
    </section>
  );
}

/** Its figures stand beside it as text, so it is hidden from a screen reader. */
export function Bar({ segments, most }: { segments: Segments; most: number }): ComponentChildren {
  return (
    <span class="gauge" aria-hidden="true">
      {Object.entries(segments).map(
        ([tone, size]) => size > 0 && <i key={tone} class={tone} style={{ flexBasis: `${(100 * size) / most}%` }} />,
      )}
    </span>
  );
}

export function Charts({ periods }: { periods: Periods }): ComponentChildren {
  // An even number, so that the middle line is at a whole run.
  const most = 2 * Math.ceil(Math.max(...periods.list.map(({ runs }) => runs)) / 2);
  return (
    <>
      <Tile title={`Runs started each ${periods.unit}`} legend={{ done: "done", failed: "aborted", running: "open" }}>
        <Columns
          periods={periods}
          most={most}
          mark={(value) => value.toLocaleString("en")}
          segments={({ done, aborted, open }) => ({ done, failed: aborted, running: open })}
          words={(period) => `${counted(period.runs, "run")}: ${standings(period)}`}
        />
      </Tile>
      <Tile title="Tasks that passed at the first try">
        <Columns
          periods={periods}
          most={100}
          mark={(value) => `${value}%`}
          segments={({ first_try, tried }) => ({ working: tried && (100 * first_try) / tried })}
          words={({ first_try, tried }) => `${first_try} of ${counted(tried, "task")}`}
        />
      </Tile>
    </>
  );
}

export function standings({ done, aborted, open }: Pick<Period, "done" | "aborted" | "open">): string {
  return `${done} done, ${aborted} aborted, ${open} open`;
}

interface ColumnsProps {
  periods: Periods;
  most: number;
  mark: (value: number) => string;
  segments: (period: Period) => Segments;
  words: (period: Period) => string;
}

function Columns({ periods: { unit, list }, most, mark, segments, words }: ColumnsProps): ComponentChildren {
  const dates = list.map(({ start }) => (unit === "month" ? MONTH : DAY).format(new Date(start)));
  return (
    <div class="chart">
      <div class="scale" aria-hidden="true">
        {[most, most / 2, 0].map((value) => (
          <span key={value}>{mark(value)}</span>
        ))}
      </div>
      <ol>
        {list.map((period, index) => (
          <li key={period.start} title={`${dates[index]}: ${words(period)}`}>
            <span class="unseen">{`${dates[index]}: ${words(period)}`}</span>
            <Bar segments={segments(period)} most={most} />
          </li>
        ))}
      </ol>
      <div class="dates" aria-hidden="true">
        {[...new Set([dates[0], dates.at(-1)])].map((date) => (
          <span key={date}>{date}</span>
        ))}
      </div>
    </div>
  );
}
