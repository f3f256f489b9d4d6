// Files that hold both the project's settings and the runner's.
import * as z from "zod/mini";

/** A stretch of a file that belongs to the tests. Its key finds the same stretch in another version. */
interface Part {
  key: string;
  start: number;
  end: number;
}

/** Gives the code of one version with the tests of another. */
type Cross = (code: string, tests: string) => string;

const MIXED: [path: RegExp, cross: Cross][] = [
  [/(^|\/)package\.json$/, crossManifest],
  [/(^|\/)(pyproject\.toml|setup\.cfg|tox\.ini)$/, byParts(matching(/^\[(tool[.:])?pytest\b.*(\r?\n(?!\[).*)*\n?/gm))],
  [/(^|\/)(GNUm|[Mm])akefile$/, byParts(matching(/^[\w-]*(test|check)[\w-]*(?=:(?!=)).*(\r?\n\t.*)*\n?/gm))],
];

export function crossFor(path: string): Cross | undefined {
  return MIXED.find(([pattern]) => pattern.test(path))?.[1];
}

function matching(pattern: RegExp): (text: string) => Part[] {
  return (text) =>
    [...text.matchAll(pattern)].map(({ 0: found, index }) => ({
      key: /^[^:\r\n]*/.exec(found)?.[0] ?? "",
      start: index,
      end: index + found.length,
    }));
}

function byParts(partsOf: (text: string) => Part[]): Cross {
  const rest = (text: string, parts: Part[], fill: (part: Part) => string = () => ""): string =>
    parts.map((part, index) => text.slice(parts[index - 1]?.end ?? 0, part.start) + fill(part)).join("") +
    text.slice(parts.at(-1)?.end ?? 0);
  const lines = (text: string): string => text.replace(/^\s*\n/gm, "").trimEnd();
  return (code, tests) => {
    const [own, others] = [partsOf(code), partsOf(tests)];
    const textOf = (text: string, parts: Part[]): string =>
      parts.map(({ start, end }) => text.slice(start, end)).join("");
    if (lines(textOf(code, own)) === lines(textOf(tests, others))) return code;
    if (lines(rest(code, own)) === lines(rest(tests, others))) return tests;
    const left = [...others];
    const crossed = rest(code, own, ({ key }) => {
      const index = left.findIndex((other) => other.key === key);
      return index === -1 ? "" : textOf(tests, left.splice(index, 1));
    });
    return [crossed, ...left.map((part) => textOf(tests, [part]))].join("\n");
  };
}

const PACKAGE_KEYS = /ependencies|^(packageManager|resolutions|overrides|pnpm)$/;
const RUNNER_KEYS = ["jest", "mocha", "ava", "tap", "vitest", "c8", "nyc"];
const table = z.record(z.string(), z.unknown());

export function manifestIn(text: string): Record<string, unknown> {
  try {
    return table.parse(JSON.parse(text.replace(/^\uFEFF/, "")));
  } catch {
    return {};
  }
}

export function scriptsIn(manifest: Record<string, unknown>): Record<string, unknown> {
  return table.safeParse(manifest.scripts).data ?? {};
}

function crossManifest(code: string, tests: string): string {
  const parted = (text: string) => {
    const manifest = manifestIn(text);
    const part = (entries: object, isTests: (entry: [string, unknown]) => boolean) =>
      [false, true].map((side) =>
        Object.fromEntries(Object.entries(entries).filter((entry) => isTests(entry) === side)),
      );
    const [keys, runnerKeys] = part(manifest, ([key]) => RUNNER_KEYS.includes(key));
    const [scripts, testScripts] = part(scriptsIn(manifest), (entry) => /test|\b(jest|mocha)\b/.test(entry.join(" ")));
    return { code: { ...keys, scripts }, tests: { ...runnerKeys, scripts: testScripts } };
  };
  const [own, other] = [parted(code), parted(tests)];
  if (JSON.stringify(own.tests) === JSON.stringify(other.tests)) return code;
  if (JSON.stringify(own.code) === JSON.stringify(other.code)) return tests;
  const scripts = { ...own.code.scripts, ...other.tests.scripts };
  return `${JSON.stringify({ ...own.code, ...other.tests, scripts }, null, 2)}\n`;
}

/** A package.json with the dependencies of another version. */
export function withPackagesOf(text: string, other: string): string {
  const [own, others] = [manifestIn(text), manifestIn(other)];
  const part = (manifest: object, isPackages: boolean) =>
    Object.fromEntries(Object.entries(manifest).filter(([key]) => PACKAGE_KEYS.test(key) === isPackages));
  if (JSON.stringify(part(own, true)) === JSON.stringify(part(others, true))) return text;
  if (JSON.stringify(part(own, false)) === JSON.stringify(part(others, false))) return other;
  return `${JSON.stringify({ ...part(own, false), ...part(others, true) }, null, 2)}\n`;
}
