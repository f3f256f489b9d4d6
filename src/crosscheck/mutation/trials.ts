// Runs tests with mutants switched on, within a time budget.
import { elapsed } from "../../system/clock.ts";
import type { Version } from "../change/change.ts";
import type { Observe } from "../observe.ts";
import { type How, messageOf, type Results, seenIn, type Test } from "../results.ts";
import { isSwitched, type Mutant, mutatedFiles } from "../syntax/mutants.ts";

/** What one run showed of the tests that pass without mutants. */
export interface Outcome {
  failed: Map<Test, How>;
  /** They have no result, or were stopped before it was clear that they hang. */
  unseen: Set<Test>;
  /** The mutants whose statements ran, and those that were on and made a difference there. */
  reached: Set<number>;
  applied: Set<number>;
  /** Why tests did not load. */
  messages: string[];
}

export interface TestSelection {
  files: ReadonlySet<string>;
  /** One failure is enough. */
  bails?: boolean;
  /** It is run even when the time is up. */
  isNeeded?: boolean;
}

/** A run with a mutant hangs once it takes this many times as long as without, and at least this long. */
const HANG = { times: 5, leastMs: 5000 };

export class Trials {
  /** Whether any switch has noted that it was reached. None can where the tests run without tgp's variables, as in a container. */
  switchesReport = false;
  private readonly controls = new Map<string, Outcome | undefined>();
  /** For each choice of test files: how long its control took, and how many rounds that was. */
  private readonly took = new Map<string, { ms: number; rounds: number }>();

  /** `written` are all the mutants that stand in the files. Those that do not build are taken out of it. */
  constructor(
    private readonly observe: Observe,
    private readonly version: Version,
    readonly tests: Test[],
    readonly written: Set<Mutant>,
    private readonly deadline: number,
  ) {}

  /** Runs the tests with every switch off, and then with each of `next` on, where the runner can do so in one start. */
  async control(order: TestSelection, next: Mutant[] = []): Promise<[Outcome | undefined, Map<Mutant, Outcome>]> {
    const known = this.controls.get(keyOf(order));
    if (known && next.length === 0) return [known, new Map()];
    for (let turn = 0; ; turn++) {
      const rounds = next.filter((mutant) => isSwitched(mutant) && this.written.has(mutant));
      const [control, ...later] = await this.start([], order, rounds);
      const blamed = [...this.written].filter((mutant) => control?.messages.some((text) => blames(text, mutant)));
      // The copy may lack a build. If so, this prepares it, and the cross-check starts again.
      if (blamed.length === 0 && control?.messages.some(Boolean)) await this.observe.on(this.version, order.files);
      if (blamed.length === 0 || turn === 3) {
        this.controls.set(keyOf(order), control);
        return [control, new Map(rounds.flatMap((mutant, index) => (later[index] ? [[mutant, later[index]]] : [])))];
      }
      for (const mutant of blamed) this.written.delete(mutant);
    }
  }

  /** Whether the tests in the copy run its code at all, and not some other copy or an old build of it. */
  async areOfOwnCode(): Promise<boolean> {
    return this.switchesReport || (await this.observe.runsOwnCode(new Set()));
  }

  /** Nothing where the time is up. */
  async run(on: Mutant[], order: TestSelection): Promise<Outcome | undefined> {
    return (await this.start(on, order, []))[0];
  }

  private async start(
    on: Mutant[],
    { files, bails, isNeeded }: TestSelection,
    rounds: Mutant[],
  ): Promise<(Outcome | undefined)[]> {
    const tests = this.tests.filter(({ file }) => files.has(file));
    const selection = keyOf({ files });
    const usual = this.took.get(selection);
    const left = this.deadline - elapsed();
    const hangMs = Math.max(HANG.leastMs, HANG.times * (usual ?? this.observe.now).ms);
    const fits = left > (usual ? usual.ms / usual.rounds : 0);
    const totalMs = isNeeded
      ? Math.max(hangMs, left)
      : usual === undefined || rounds.length > 0
        ? left
        : Math.min(hangMs, left);
    const all = await this.observe.switched({
      version: this.version,
      what: described(on),
      edits: mutatedFiles([...this.written], on, this.switchesReport ? [] : on),
      files,
      bails,
      limits: { totalMs, ...(rounds.length > 0 ? { silentMs: hangMs } : {}) },
      on: on.map(({ id }) => id),
      rounds: rounds.map(({ id }) => id),
      isOnlyKept: !fits && !isNeeded,
      tests,
    });
    if (on.length === 0 && all[0])
      this.took.set(selection, { ms: all[0].results.ms, rounds: all.filter(Boolean).length });
    return all.map((tried, round) => {
      if (!tried) return undefined;
      const ids = (lines: string[]): Set<number> => new Set(lines.map(Number));
      const [reached, applied] = [ids(tried.noted), ids(tried.noted.filter((line) => line.startsWith("+")))];
      for (const { id } of round === 0 ? on.filter((mutant) => !isSwitched(mutant)) : []) applied.add(id);
      this.switchesReport ||= reached.size > 0;
      return { ...sorted(tests, tried.results, on.length > 0 && totalMs >= hangMs), reached, applied };
    });
  }
}

const keyOf = ({ files }: TestSelection): string => [...files].sort().join("\n");

/** A line may hold several mutants. */
function described(on: Mutant[]): string {
  const lines = [...new Set(on.map(({ file, line }) => `${file}:${line}`))];
  if (lines.length === 0) return "the new code with no line broken yet, to compare with";
  return `the new code with ${lines.length === 1 ? lines[0] : `${lines.length} lines`} broken on purpose`;
}

function sorted(tests: Test[], results: Results, believesHangs: boolean): Omit<Outcome, "reached" | "applied"> {
  const [failed, unseen, messages] = [new Map<Test, How>(), new Set<Test>(), new Set<string>()];
  for (const test of tests) {
    const seen = seenIn(results, test);
    // A generated case may have another name in each run, so a test that is absent has not failed.
    if (seen.outcome === "passed" || (seen.outcome === "absent" && results.tests.size > 0)) continue;
    if (seen.outcome === "failed" && (seen.how !== "timed_out" || believesHangs)) failed.set(test, seen.how);
    else unseen.add(test);
    if (seen.outcome !== "failed" || seen.how === "did_not_load") messages.add(messageOf(seen) ?? "");
  }
  return { failed, unseen, messages: [...messages] };
}

/** Whether a compiler's message names a line that the mutant is written into. */
function blames(message: string, { file, edit }: Mutant): boolean {
  if (!Array.isArray(edit)) return false;
  const [, { line, endLine }] = edit;
  const places = message.split(file.replace(/^.*\//, "")).slice(1);
  return places.some((rest) => {
    const named = Number(/^[:([]+(\d+)/.exec(rest)?.[1]);
    return named === line || named === endLine;
  });
}
