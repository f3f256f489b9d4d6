// Parts a change into code and tests, and makes the trees that cross them.
import { posix } from "node:path";
import type { Difference } from "../../git/diff.ts";
import { blobOf, readObjects, writeBlob } from "../../git/objects.ts";
import type { Repository } from "../../git/repository.ts";
import { editTree } from "../../git/trees.ts";
import { sameEntry } from "../../run/change.ts";
import type { Entry } from "../../run/events.ts";
import { matchGlobs } from "../../system/globs.ts";
import { crossFor, manifestIn } from "./mixed-files.ts";
import type { Request } from "./request.ts";
import type { Suite } from "./results.ts";

/** What decides how tests run, or is loaded for all of them, wherever it lies. */
const RUNNER_FILE =
  /(^|\/)((vitest|jest|mocha)\.(config|workspace|setup)[.\w-]*|vite\.config\.\w+|\.mocharc\.\w+|setupTests\.\w+|\.?pytest\.(ini|toml)|(conftest|sitecustomize)\.py|\.npmrc|\.cargo\/config(\.toml)?)$/;
const TEST_SUPPORT = /\.(snap|snapshot|ambr)$|(^|\/)(__fixtures__|test[-_]?(utils?|helpers?|support))[./]/i;
const LOCK_FILE =
  /(^|\/)(package-lock\.json|npm-shrinkwrap\.json|pnpm-lock\.yaml|(yarn|uv|poetry|pdm|Pipfile|Gemfile|composer)\.lock|bun\.lockb?|[^/]*requirements[^/]*\.txt)$/;

export function isRunnerFile(path: string): boolean {
  return RUNNER_FILE.test(path);
}

export function oldTree({ repo, tree }: Request, changes: Difference[]): string {
  return editTree(repo, tree, new Map(changes.map(({ path, from }) => [path, from])));
}

/** Whether the old code may need other packages than the worktree has installed. */
export function changesPackages({ repo, changes }: Request): boolean {
  const listOf = (text = ""): string => {
    const { dependencies, devDependencies } = manifestIn(text);
    return JSON.stringify([dependencies, devDependencies]);
  };
  return changes.some(({ path, from, to }) => {
    if (posix.basename(path) !== "package.json") return LOCK_FILE.test(path);
    return new Set(textsOf(repo, [from, to]).map(listOf)).size > 1;
  });
}

export class Sides {
  /** The changes to each side. A file that holds both can be in both. */
  readonly code: Difference[] = [];
  readonly tests: Difference[] = [];
  /** Whether all of a file belongs to the tests. */
  readonly isTests: (path: string) => boolean;
  private readonly withOldCode = new Map<string, Entry>();
  private readonly withOldTests = new Map<string, Entry>();
  private readonly trees = new Map<object, string>();

  /** A file from which one of `suites` reported tests is a test file, whatever its name. */
  constructor(
    private readonly request: Request,
    changes: Difference[],
    suites: Suite[],
  ) {
    const { repo, scope, settings, command } = request;
    const reported = new Set<string>();
    for (const { tests } of suites) for (const { file, inline } of tests.values()) if (!inline) reported.add(file);
    const matches = matchGlobs(settings.test_files);
    const words = new Set(command.run.split(/[\s"';&|=]+/).map((word) => posix.join(scope, word)));
    const isNamed = (path: string): boolean =>
      matches(scope ? posix.relative(`/${scope}`, `/${path}`) : path) ||
      RUNNER_FILE.test(path) ||
      TEST_SUPPORT.test(path) ||
      words.has(path);
    this.isTests = (path) => isNamed(path) || reported.has(path);

    const mixed = changes.filter(({ path }) => !isNamed(path) && crossFor(path));
    const texts = textsOf(
      repo,
      mixed.flatMap(({ from, to }) => [from, to]),
    );
    const versions = new Map(mixed.map(({ path }, index) => [path, texts.slice(2 * index, 2 * index + 2)]));
    for (const change of changes) {
      const { path, from, to } = change;
      const [before = "", after = ""] = versions.get(path) ?? [];
      const isWhole = isNamed(path) || (reported.has(path) && !`${before}${after}`.includes("import.meta.vitest"));
      const crossed = (code: Entry, own: string, other: Entry, others: string): Entry => {
        const text = crossFor(path)?.(own, others) ?? own;
        if (!code || text === own) return code;
        return other && text === others ? other : { ...code, blob: writeBlob(repo, Buffer.from(text)) };
      };
      this.note(change, this.code, this.withOldCode, isWhole ? to : crossed(from, before, to, after));
      this.note(change, this.tests, this.withOldTests, isWhole ? from : crossed(to, after, from, before));
    }
  }

  get oldCodeNewTests(): string {
    return this.treeWith(this.withOldCode);
  }

  get newCodeOldTests(): string {
    return this.treeWith(this.withOldTests);
  }

  private note(change: Difference, side: Difference[], edits: Map<string, Entry>, entry: Entry): void {
    if (sameEntry(entry, change.to)) return;
    side.push(change);
    edits.set(change.path, entry);
  }

  private treeWith(edits: Map<string, Entry>): string {
    const tree = this.trees.get(edits) ?? editTree(this.request.repo, this.request.tree, edits);
    this.trees.set(edits, tree);
    return tree;
  }
}

export function textsOf(repo: Repository, entries: Entry[]): (string | undefined)[] {
  const contents = readObjects(repo, entries.flatMap(blobOf)).reverse();
  return entries.map((entry) => (blobOf(entry).length > 0 ? contents.pop()?.toString() : undefined));
}
