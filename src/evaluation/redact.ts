import { TgpError } from "../run/errors.ts";
import type { Report } from "../run/events.ts";
import type { RunState } from "../run/state.ts";
import { packagePath } from "../system/build.ts";
import { homeFolder, tempFolder, tgpHome } from "../system/environment.ts";
import { masker } from "../system/masking.ts";
import { isInside } from "../system/paths.ts";
import { envFileSecrets } from "../worktree/env-files.ts";
import { machineFolders, type NamedFolder, withFolders, withoutFolders } from "./machine-paths.ts";
import { type Place, workdirOf } from "./placeholder-values.ts";

const maskers = new WeakMap<Place, (text: string) => string>();

/** Masks every secret that is known here, those of the worktree's .env files among them. */
export function masked(place: Place, text: string): string {
  return maskerOf(place)(text);
}

/** A call has one, so that it reads the .env files once. */
export function maskerOf(place: Place, listing?: Buffer): (text: string) => string {
  const mask = maskers.get(place) ?? masker(place.env, envFileSecrets(place.repo, listing));
  maskers.set(place, mask);
  return mask;
}

/** Whatever a caller types passes through here on its way into a run. */
export function storable(place: Place, text: string): string {
  return withoutFolders(masked(place, text), machineFolders(place));
}

/**
 * For text that tgp itself puts into a run's ref: masks secrets, and takes out this machine's paths.
 * Only what comes from a command can quote a .env file.
 */
export function scrubber(place: Place, state: RunState, { fromCommand = true } = {}): (text: string) => string {
  const mask = fromCommand ? (text: string) => masked(place, text) : masker(place.env);
  const folders: NamedFolder[] = [
    [workdirOf(place, state), "{{workdir}}"],
    [tgpHome(place.env), "{{tgp_home}}"],
    [tempFolder(), "{{tmp}}"],
    [homeFolder(place.env), "~"],
    [process.execPath, "node"],
    ...machineFolders(place),
  ];
  return (text) => withoutFolders(mask(text), folders);
}

/** A run holds its workflow whole. One from the repository is shared anyway, but a personal one may never have been. */
export function assertShareable({ repo, env }: Place, file: string, source: string): void {
  if (isInside(repo.root, file) || isInside(packagePath(), file)) return;
  const clean = masker(env)(source);
  if (clean === source) return;
  const maskedLines = clean.split("\n");
  const line = source.split("\n").findIndex((text, index) => text !== maskedLines[index]) + 1;
  throw new TgpError(
    "TEMPLATE_INVALID",
    `${file}:${line}: This holds a token, a URL's password, or the value of a secret environment variable.`,
    "A run keeps a copy of its workflow, and runs get pushed. Have the gate read the secret from its environment.",
  );
}

/** The gates saw the report as it was typed. A path that changed is in the ref anyway, and must stay a claim of it. */
export function redacted(place: Place, report: Report, isChanged: (path: string) => boolean): Report {
  const clean = (text: string): string => storable(place, text);
  return mapped(report, clean, (path) => (isChanged(path) ? path : clean(path)));
}

/** A stored report, for a gate that reads it again. */
export function restored(place: Place, report: Report): Report {
  const fill = (text: string): string => withFolders(place, text);
  return mapped(report, fill, fill);
}

function mapped(report: Report, text: (text: string) => string, path: (path: string) => string): Report {
  return {
    ...report,
    result: text(report.result),
    outputs: Object.fromEntries(Object.entries(report.outputs).map(([key, value]) => [key, text(value)])),
    artifacts: report.artifacts.map(path),
    changed_files: report.changed_files.map(path),
    blocking: report.blocking?.map(text),
    findings: report.findings?.map((finding) => ({ ...finding, requirement: text(finding.requirement) })),
  };
}
