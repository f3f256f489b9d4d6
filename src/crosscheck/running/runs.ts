// The runs of one cross-check. None is made twice, even when the checks start again with another preparation of the copy.
import type { Version } from "../change/change.ts";
import { noResults, type Results, type Selection, type Test } from "../results.ts";
import type { Once } from "./once.ts";
import { reach } from "./reach.ts";
import type { CopyRun, Suite } from "./suite.ts";

export class Runs {
  /** Whether all of a file belongs to the tests. It is known better once the tests have run. */
  isTests: (path: string) => boolean = () => false;
  /** The control that showed the need for the present preparation. */
  chosenBy = noResults();
  private readonly made = new Map<string, Promise<Once>>();

  /** `earlier` has just run the same files in the worktree, so that need not be done again. */
  constructor(
    readonly suite: Suite,
    earlier?: Suite,
  ) {
    const once = earlier && suite.adopt(earlier);
    if (once) this.made.set("worktree 0", Promise.resolve(once));
  }

  /** Tells apart the preparations under which a tree may give other results. */
  place(): string {
    const { build, carries } = this.suite.preparation;
    return JSON.stringify([build, carries]);
  }

  /** Runs until each test has a result. A run that is meant as a repeat has a `turn` of its own. */
  reach(version: Version, files: Selection, turn = "", first?: Once): Promise<Results> {
    const run = (order: CopyRun): Promise<Once> => this.remembered(order, turn);
    return reach({ suite: this.suite, version, files, isTests: this.isTests, run, first });
  }

  /** One run and no more. */
  once(version: Version, files: Selection, more: Partial<CopyRun>): Promise<Results> {
    const run = (order: CopyRun): Promise<Once> => this.suite.inCopy({ ...order, ...more });
    return reach({ suite: this.suite, version, files, isTests: this.isTests, run, rounds: 0 });
  }

  /** As `reach`, but the tests of `known` are left out where the runner can do so. What it then says of those means nothing. */
  without(known: Test[], version: Version & Pick<CopyRun, "reusesBuild">, files: Selection): Promise<Results> {
    const run = (order: CopyRun): Promise<Once> =>
      this.remembered({ ...order, seen: [...known, ...(order.seen ?? [])] }, `in part: ${version.what}`);
    return reach({ suite: this.suite, version, files, isTests: this.isTests, run });
  }

  inWorktree(turn = 0): Promise<Once> {
    return this.keyed(`worktree ${turn}`, () => this.suite.inWorktree(turn > 0));
  }

  private remembered(order: CopyRun, turn: string): Promise<Once> {
    const { tree, files, seen = [], skipsLinters = false } = order;
    const key = [
      this.place(),
      this.suite.startsOf(order),
      tree,
      files && [...files].sort(),
      seen.length,
      skipsLinters,
      turn,
    ];
    return this.keyed(JSON.stringify(key), () => this.suite.inCopy(order));
  }

  private keyed(key: string, make: () => Promise<Once>): Promise<Once> {
    const once = this.made.get(key) ?? make();
    this.made.set(key, once);
    return once;
  }
}
