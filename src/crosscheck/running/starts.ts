// What the first whole run showed of the command: how each runner starts, which files it runs, and which steps only check.
import { isAbsolute, join } from "node:path";
import { routeFrom } from "../../system/paths.ts";
import type { Selection, Test } from "../results.ts";
import type { Plan, Round } from "../runners/runner.ts";
import type { Start } from "./events.ts";
import type { Once } from "./once.ts";

interface Wanted {
  files?: Selection;
  seen?: Test[];
  bails?: boolean;
  rounds?: Round[];
}

/** More would not fit on a command line. */
const MOST_NAMED = 300;

export class Starts {
  /** The run whose runners later runs start again. */
  first: Once | undefined;
  /** Each test file that any run has reported, with the path from the root that its runner gave. */
  readonly testFiles = new Map<string, string>();

  learn(once: Once, root: string): void {
    for (const [file, given] of once.reported.flatMap((files) => [...files]))
      this.testFiles.set(file, isAbsolute(given) ? routeFrom(root, given) : file);
  }

  /** Takes over what another cross-check learned, whose hooks lay in the folder `from`. */
  adopt({ first, testFiles }: Starts, from: string, to: string): void {
    const moved = (start: Start): Start => JSON.parse(JSON.stringify(start).replaceAll(from, to));
    const recordings =
      first?.recordings.map(({ start, ...recording }) => ({ ...recording, start: start && moved(start) })) ?? [];
    this.first = first && { ...first, recordings };
    for (const [file, given] of testFiles) this.testFiles.set(file, given);
  }

  /** `changed` are the paths that the change touches. */
  plan(
    root: string,
    goesOn: boolean,
    changed: string[],
    { files, seen = [], bails = false, rounds = [] }: Wanted = {},
  ): Plan {
    const absolute = (file: string): string => join(root, this.testFiles.get(file) ?? file);
    const others = files ? [...this.testFiles.keys()].filter((file) => !files.has(file)) : [];
    const isListed = files && files.size <= MOST_NAMED && this.of(files);
    const lists = (isListed && this.first?.recordings) || [];
    const wanted = lists.map(({ start }, index) => [
      start?.key,
      [...(files ?? [])].filter((file) => this.first?.reported[index]?.has(file)).map(absolute),
    ]);
    return {
      ...{ root, goesOn, bails, rounds, skippedSteps: [] },
      others: others.map(absolute),
      wanted: Object.fromEntries(wanted),
      anyStart: files && files.size > 0 && files.size <= MOST_NAMED ? [...files].map(absolute) : undefined,
      seen: seen.map(({ file, titles }) => [absolute(file), titles]),
      changedPython: changed.filter((path) => path.endsWith(".py")),
    };
  }

  /** The starts that ran these files; undefined unless each file had one. */
  of(files: ReadonlySet<string>): Start[] | undefined {
    const { recordings = [], reported = [] } = this.first ?? {};
    const own = recordings.flatMap(({ start }, index) => (start?.argv.length ? [{ start, has: reported[index] }] : []));
    if (own.length === 0 || [...files].some((file) => !own.some(({ has }) => has?.has(file)))) return undefined;
    return own.filter(({ has }) => [...files].some((file) => has?.has(file))).map(({ start }) => start);
  }

  /** The steps that are known to be linters. */
  linters(): string[] {
    return (this.first?.steps ?? []).flatMap(({ key, isLinter }) => (isLinter ? key : []));
  }

  /** The Node programs of the command that started no runner and wrote no file, as a linter does. */
  checks(writtenAt: Iterable<number>): string[] {
    const { steps = [], recordings = [] } = this.first ?? {};
    const times = [...writtenAt, ...recordings.flatMap(({ start }) => start?.at ?? [])];
    const acts = ({ from, to }: { from: number; to: number }): boolean =>
      times.some((time) => time >= from - 20 && time <= to);
    const needed = new Set(steps.filter(acts).map(({ key }) => key));
    return recordings.some(({ start }) => start) ? steps.map(({ key }) => key).filter((key) => !needed.has(key)) : [];
  }
}
