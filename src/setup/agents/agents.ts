// Plans the files through which agents find tgp, or their removal.
import { existsSync, realpathSync } from "node:fs";
import { join } from "node:path";
import type { Location } from "../../git/repository.ts";
import { TgpError } from "../../run/errors.ts";
import { readIfThere } from "../../system/files.ts";
import { isInside } from "../../system/paths.ts";
import { joinPlans, onlyNotes, type SetupPlan, shownPath } from "../file-changes.ts";
import { biomeOff, jsonIndent, usesBiome } from "../formatters.ts";
import { fileBehind } from "../write.ts";
import { type FileEdit, planEdit } from "./edit.ts";
import { HOSTS, type Host } from "./hosts.ts";
import { agentsBlock, skillFile } from "./instructions.ts";
import { IN_PROJECT, ON_PATH } from "./launcher.ts";

const NAMES = HOSTS.map((host) => host.name).join(", ");

/** With no names: the agents whose files the repository has or, for `undo`, all of them. `paths` are their files that exist. */
export function planAgents(
  repo: Location,
  names: string[] | undefined,
  { undo = false } = {},
): SetupPlan & { paths: string[] } {
  const has = (path: string): boolean => existsSync(join(repo.root, path));
  const chosen = names?.length ? named(names) : HOSTS.filter((host) => undo || host.signs.some(has));
  const staying = HOSTS.filter((host) => !chosen.includes(host) && isSetUp(repo, host));
  const launcher = has("node_modules/tgp/bin/tgp.js") ? IN_PROJECT : ON_PATH;
  // Codex reads the override in place of AGENTS.md.
  const briefs = ["AGENTS.md", ...["AGENTS.override.md"].filter(has)];
  const skill = (folder: string): FileEdit[] => [
    skillFile(folder),
    ...(undo || usesBiome(repo.root) ? [biomeOff(`${folder}/skills/tgp`)] : []),
  ];
  const shared = [...briefs.map((path) => agentsBlock(path, launcher.typed)), ...skill(".agents")];
  const withShared = undo ? staying.length === 0 : chosen.length > 0 || has("AGENTS.md");

  // Where links give one file two names, as with CLAUDE.md and AGENTS.md, the first edit stands for both.
  const seen = new Set<string>();
  const indent = jsonIndent(repo.root);
  const edits = [
    ...shared,
    ...chosen.flatMap((host) => [...host.edits(launcher), ...(host.skillFolder ? skill(host.skillFolder) : [])]),
  ];
  const plans = edits.map((edit) => {
    const file = fileBehind(join(repo.root, edit.path));
    const skipped = seen.has(file) || (shared.includes(edit) && !withShared);
    seen.add(file);
    return skipped ? joinPlans() : planEdit(repo, edit, { undo, indent });
  });
  const none = `No agent's settings were found. To set one up: tgp init --agent <name>, with one of ${NAMES}.`;
  const notes = chosen.filter((host) => !isSetUp(repo, host)).map((host) => host.note);
  const told = undo ? [] : chosen.length > 0 ? notes : [none];
  const root = realpathSync(repo.root);
  const paths = [...seen]
    .filter((file) => isInside(root, file) && existsSync(file))
    .map((file) => shownPath(root, file));
  return { ...joinPlans(...plans, onlyNotes(...told)), paths };
}

function named(names: string[]): Host[] {
  const wanted = names.flatMap((list) => list.split(",")).map((name) => name.trim().toLowerCase());
  const unknown = wanted.find((name) => !HOSTS.some((host) => host.name === name));
  if (unknown !== undefined) throw new TgpError("USAGE", `tgp knows no agent "${unknown}".`, `Name one of ${NAMES}.`);
  return HOSTS.filter((host) => wanted.includes(host.name));
}

export function setUpAgents(repo: Location): Host[] {
  return HOSTS.filter((host) => isSetUp(repo, host));
}

function isSetUp(repo: Location, host: Host): boolean {
  return readIfThere(join(repo.root, host.hookFile))?.includes("hooks run agent-") ?? false;
}
