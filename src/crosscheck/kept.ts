// Results that earlier calls saw, kept by tree for all worktrees. They may change how long a call takes, and nothing else.
// So a kept result is believed only where the same test has just done the same in the worktree, and a kept failure is never
// more than the first of the two sightings that a failure needs.
import { dirname } from "node:path";
import { localFolder } from "../git/repository.ts";
import { grouped } from "../run/maps.ts";
import { BUILD } from "../system/build.ts";
import { readDisposable, writeDisposable } from "../system/files.ts";
import { sha256 } from "../system/hashes.ts";
import { keepNewest } from "../system/temp-folder.ts";
import type { Project } from "./request.ts";
import { ABSENT, noResults, PASSED, type Results, type Selection, type Test } from "./results.ts";

/** Tests are known by a digest, since a name or a message may hold a secret. */
interface Stored {
  /** These are all the files that the command runs, and it passed apart from its tests. */
  isWhole: boolean;
  runner: string | null;
  /** `others` is set where the file as a whole failed, or a test has an outcome that is not listed. */
  files: Record<string, { passed: string[]; skipped: string[]; failed: string[]; others?: true }>;
}

export interface Believed {
  results: Results;
  /** The files that have to run: undefined for all. */
  left: Selection;
  /** The tests of those files that failed last time. Their other tests are in `results`. */
  failed: Test[];
}

const OUTCOMES = ["passed", "skipped", "failed"] as const;
const MOST_KEPT = 60;
/** Variables that differ from call to call, and that tell a test nothing of the machine. */
const VOLATILE =
  /^(_|(OLD)?PWD|SHLVL|COLUMNS|LINES|INIT_CWD|(TGP|TERM|TMUX|SSH|XDG_SESSION|CLAUDE|CODEX|GEMINI|CURSOR|VSCODE|ITERM|GIT|npm)(_\w+)?|AI_AGENT|WINDOWID)$/;

const digest = ({ key }: Test): string => sha256(key).slice(0, 12);

export class Kept {
  constructor(private readonly request: Project & { afresh?: boolean }) {}

  /** What is kept of these files and agrees with `now`. `place` tells apart the ways in which a tree can be run. */
  believed(tree: string, place: string, files: Selection, now: Results): Believed {
    const stored = this.read(tree, place);
    if (!stored || (!files && !(stored.isWhole && now.command.outcome === "passed")))
      return { results: noResults(), left: files, failed: [] };
    const results: Results = files ? noResults() : { ...noResults(ABSENT), command: PASSED };
    results.runner = stored.runner;
    const [left, failed] = [new Set(files ?? Object.keys(stored.files)), [] as Test[]];
    for (const [file, tests] of grouped(now.tests.values(), ({ file }) => file)) {
      const kept = left.has(file) && Object.hasOwn(stored.files, file) ? stored.files[file] : undefined;
      if (!kept || kept.others) continue;
      const before = new Map(OUTCOMES.flatMap((outcome) => kept[outcome].map((id) => [id, outcome])));
      const same = tests.filter(
        (test) => test.seen.outcome !== "failed" && before.get(digest(test)) === test.seen.outcome,
      );
      const failing = tests.filter((test) => before.get(digest(test)) === "failed");
      if (same.length + failing.length !== before.size) continue;
      for (const test of same) results.tests.set(test.key, test);
      results.files.set(file, ABSENT);
      failed.push(...failing);
      if (failing.length === 0) left.delete(file);
    }
    return { results, left, failed };
  }

  keep(tree: string, place: string, results: Results): void {
    if (this.request.afresh) return;
    const isWhole = results.command.outcome === "passed" && results.rest.outcome === "absent";
    const earlier = isWhole ? undefined : this.read(tree, place);
    const stored: Stored = {
      isWhole: earlier?.isWhole ?? isWhole,
      runner: results.runner ?? earlier?.runner ?? null,
      files: { ...earlier?.files },
    };
    const byFile = grouped(results.tests.values(), ({ file }) => file);
    for (const [file, seen] of results.files) {
      const tests = byFile.get(file) ?? [];
      const having = (outcome: string): string[] => tests.filter((test) => test.seen.outcome === outcome).map(digest);
      const [passed = [], skipped = [], failed = []] = OUTCOMES.map(having);
      const others = seen.outcome !== "absent" || [...passed, ...skipped, ...failed].length < tests.length || undefined;
      if (others || tests.length > 0) stored.files[file] = { passed, skipped, failed, others };
    }
    const file = this.fileFor(tree, place);
    writeDisposable(file, JSON.stringify(stored));
    keepNewest(dirname(file), MOST_KEPT);
  }

  /** What runs with mutants gave on a tree, by a key that names all else about them. */
  trials<Value>(
    tree: string,
    place: string,
  ): { get(key: string): Value | undefined; set(key: string, value: Value): void } {
    const file = this.fileFor(tree, `mutants ${place}`);
    const all = (!this.request.afresh && readDisposable<Record<string, Value>>(file)) || {};
    return {
      get: (key) => all[key],
      set: (key, value) => this.request.afresh || writeDisposable(file, JSON.stringify({ ...all, [key]: value })),
    };
  }

  private read(tree: string, place: string): Stored | undefined {
    const stored = this.request.afresh ? undefined : readDisposable<Stored>(this.fileFor(tree, place));
    return stored?.files ? stored : undefined;
  }

  private fileFor(tree: string, place: string): string {
    const { repo, scope, command, settings, env } = this.request;
    const values = Object.entries(env)
      .filter(
        ([name, value]) =>
          value !== undefined && (!VOLATILE.test(name) || (name.startsWith("TGP_") && command.run.includes(name))),
      )
      .map(([name, value]) => `${name}=${value?.replaceAll(repo.root, "")}`);
    const key = [BUILD, process.version, tree, place, scope, command.run, command.shell, settings.junit, values.sort()];
    return localFolder(repo, "test-results", `${sha256(JSON.stringify(key)).slice(0, 32)}.json`);
  }
}
