// Plans the files through which agents find tgp, or their removal.
import { isUtf8 } from "node:buffer";
import { existsSync, readFileSync, readlinkSync, realpathSync, statSync } from "node:fs";
import { basename, dirname, isAbsolute, join, resolve } from "node:path";
import type { Location } from "../../git/repository.ts";
import { TgpError } from "../../run/errors.ts";
import { readDisposable, readIfThere } from "../../system/files.ts";
import { type FileChange, isThere, joinPlans, type Plan, shownPath } from "../plan.ts";
import { type Edit, unusable } from "./edit.ts";
import { HOSTS, type Host, IN_PROJECT, ON_PATH } from "./hosts.ts";
import { agentsBlock, skill } from "./instructions.ts";

const NAMES = HOSTS.map((host) => host.name).join(", ");

/** With no names: the agents whose files the repository has or, for `undo`, all of them. */
export function planAgents(repo: Location, names: string[] | undefined, { undo = false } = {}): Plan {
  const has = (path: string): boolean => existsSync(join(repo.root, path));
  const chosen = names?.length ? named(names) : HOSTS.filter((host) => undo || host.signs.some(has));
  const staying = HOSTS.filter((host) => !chosen.includes(host) && isSetUp(repo, host));
  const launcher = has("node_modules/tgp/bin/tgp.js") ? IN_PROJECT : ON_PATH;
  // Codex reads the override in place of AGENTS.md.
  const briefs = ["AGENTS.md", ...["AGENTS.override.md"].filter(has)];
  const shared = [...briefs.map((path) => agentsBlock(path, launcher.typed)), skill(".agents")];
  const withShared = undo ? staying.length === 0 : chosen.length > 0 || has("AGENTS.md");

  // Where links give one file two names, as with CLAUDE.md and AGENTS.md, the first edit stands for both.
  const seen = new Set<string>();
  const plans = [...shared, ...chosen.flatMap((host) => host.edits(launcher))].map((edit) => {
    const path = shownPath(realpathSync(repo.root), fileBehind(join(repo.root, edit.path)));
    const skipped = seen.has(path) || (shared.includes(edit) && !withShared);
    seen.add(path);
    return skipped ? joinPlans() : planEdit(repo, edit, path, undo);
  });
  const plan = joinPlans(...plans);
  if (undo) return plan;
  const none = `No agent's settings were found. To set one up: tgp init --agent <name>, with one of ${NAMES}.`;
  const notes = chosen.filter((host) => !isSetUp(repo, host)).map((host) => host.note);
  return joinPlans(plan, { changes: [], notes: chosen.length > 0 ? notes : [none] });
}

function named(names: string[]): Host[] {
  const wanted = names.flatMap((list) => list.split(",")).map((name) => name.trim().toLowerCase());
  const unknown = wanted.find((name) => !HOSTS.some((host) => host.name === name));
  if (unknown !== undefined) throw new TgpError("USAGE", `tgp knows no agent "${unknown}".`, `Name one of ${NAMES}.`);
  return HOSTS.filter((host) => wanted.includes(host.name));
}

function isSetUp(repo: Location, host: Host): boolean {
  return readIfThere(join(repo.root, host.hookFile))?.includes("hooks run agent-") ?? false;
}

/** A file as it was before and after an edit that `remove` alone would not reverse: an empty `{}`, say. */
interface Original {
  before: string | null;
  after: string;
}

function planEdit(repo: Location, edit: Edit, path: string, undo: boolean): Plan {
  if (/^(\.\.|\.git)\//.test(path) || isAbsolute(path)) {
    return {
      changes: [],
      notes: undo ? [] : [`${edit.path} links to a place outside the worktree, and was left alone.`],
    };
  }
  // A file that tgp never touched need not even be readable.
  const isTouched = !undo || mayHold(readIfThere(join(repo.root, path)) ?? null);
  const before = isTouched ? contentOf(join(repo.root, path), edit.path) : null;
  const record = join(repo.gitDir, "tgp", "originals", `${encodeURIComponent(path)}.json`);
  const keep = (content: string | null): FileChange => ({ path: record, reason: `${path} as it was`, content });
  const write = (content: string | null): FileChange[] =>
    content === before ? [] : [{ path, reason: edit.reason, content }];
  const without = (text: string): string | null => edit.remove(text) || (text === "" ? text : null);

  if (undo) {
    const original = readDisposable<Original>(record);
    const restored = original?.after === before ? original.before : before && without(before);
    return { changes: [...write(restored), keep(null)], notes: [] };
  }
  const after = edit.add(before ?? "");
  const isFirstEdit = after !== before && (!mayHold(before) || edit.remove(before) === before);
  const original: Original = { before, after };
  const kept = isFirstEdit && without(after) !== before ? [keep(JSON.stringify(original))] : [];
  return { changes: [...kept, ...write(after)], notes: [] };
}

function mayHold(text: string | null): text is `${string}tgp${string}` {
  return text?.includes("tgp") ?? false;
}

function contentOf(file: string, name: string): string | null {
  if (!existsSync(file)) return null;
  if (!statSync(file).isFile()) throw unusable(name, "it is not a file");
  const bytes = readFileSync(file);
  // Writing it back would damage the user's text.
  if (!isUtf8(bytes)) throw unusable(name, "it is not saved as UTF-8");
  return bytes.toString();
}

/** The file that a write to this path would reach. Unlike `realPath`, it follows a link that leads nowhere yet. */
function fileBehind(path: string, links = 0): string {
  if (existsSync(path)) return realpathSync(path);
  const folder = fileBehind(dirname(path), links);
  const isLink = isThere(path) && links < 10;
  return isLink ? fileBehind(resolve(folder, readlinkSync(path)), links + 1) : join(folder, basename(path));
}
