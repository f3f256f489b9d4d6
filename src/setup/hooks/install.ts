// Chooses how tgp's hooks get to run beside whatever else the repository uses.
import { dirname, join, resolve, sep } from "node:path";
import type { Caller } from "../../app/call/context.ts";
import type { Input } from "../../app/table/commands.ts";
import { callsLfs, hasLfsContent } from "../../git/lfs.ts";
import { discover, type Repository } from "../../git/repository.ts";
import { packagePath } from "../../system/build.ts";
import { isThere } from "../../system/files.ts";
import { isInside, realPath } from "../../system/paths.ts";
import { type FileChange, joinPlans, onlyChanges, readBytes, type SetupPlan, shownPath } from "../file-changes.ts";
import { carryOut, type SetupResult, toCommit } from "../outcome.ts";
import { FORWARD, LOCAL, planForwarding, planForwardingRemoval } from "./forward.ts";
import { planHusky, planHuskyRemoval } from "./husky.ts";
import { findLefthookConfig, hooksViaLefthook, planLefthook, planLefthookRemoval } from "./lefthook.ts";
import {
  hasHookThatNeedsItsName,
  ownFolder,
  planOwnFolder,
  planOwnFolderRemoval,
  writtenByLefthook,
} from "./own-folder.ts";
import { HOOK_NAMES, REMOVED, runnerFiles } from "./scripts.ts";

export function planHooks(repo: Repository): SetupPlan {
  const { configured, husky } = survey(repo);
  const own = ownFolder(repo);
  const lefthook = findLefthookConfig(repo.root);
  const location = {
    path: locationFile(repo),
    content: `${process.execPath}\n${packagePath("bin", "tgp.js")}\n`,
    reason: "where the hooks find tgp if it is not on PATH",
  };
  const direct = (...changes: FileChange[]): SetupPlan =>
    onlyChanges(...planForwardingRemoval(repo), location, ...changes);
  const viaHusky = husky ? [...runnerFiles(), ...planHusky(husky)] : [];
  if (husky && configured) return direct(...viaHusky);

  const folder = configured ?? own;
  if (realPath(folder) !== join(realPath(repo.commonDir), "hooks") || (!lefthook && hasHookThatNeedsItsName(repo))) {
    const note = `Your hooks in ${shownFolder(repo, folder)} are untouched, and still run: tgp's hooks call them first.`;
    return joinPlans(planOwnFolderRemoval(repo, undefined), {
      changes: [location, ...planForwarding(repo, folder)],
      notes: [note],
    });
  }
  // Where a hook manager has not been installed yet, tgp's own hooks serve until it displaces them.
  const viaLefthook = lefthook
    ? [...runnerFiles(), ...planLefthook(lefthook, hooksViaLefthook(repo.root, lefthook, writtenByLefthook(repo)))]
    : [];
  return joinPlans(direct(...viaHusky, ...viaLefthook), planOwnFolder(repo, lefthook !== undefined));
}

export function planHooksRemoval(repo: Repository): SetupPlan {
  const { husky } = survey(repo);
  const lefthook = findLefthookConfig(repo.root);
  const files = [...runnerFiles().map(({ path }) => path), locationFile(repo)];
  return joinPlans(
    onlyChanges(
      ...planForwardingRemoval(repo),
      ...(husky ? planHuskyRemoval(husky) : []),
      ...planLefthookRemoval(lefthook),
    ),
    planOwnFolderRemoval(repo, lefthook?.text),
    onlyChanges(...files.map((path) => ({ path, content: null, reason: REMOVED }))),
  );
}

/** Where git looks for hooks. */
export function hooksFolder(repo: Repository): string {
  return resolve(repo.root, repo.text(["rev-parse", "--git-path", "hooks"]));
}

export function locationFile(repo: Repository): string {
  return join(repo.commonDir, LOCAL, "location");
}

/** `configured` is the folder that core.hooksPath would name without tgp; `husky` is the folder of husky's scripts. */
function survey(repo: Repository): { configured: string | undefined; husky: string | undefined } {
  const setting = repo
    .maybe(["config", "--type=path", "--get-all", "core.hooksPath"])
    ?.split("\n")
    .findLast((path) => path !== "" && !path.endsWith(FORWARD));
  const configured = setting === undefined ? undefined : resolve(repo.root, setting);
  const generated = configured ?? join(repo.root, ".husky", "_");
  const husky = dirname(generated);
  // Husky 9 leaves `h`; before that, the committed scripts were the hooks themselves.
  const isHusky = isThere(join(generated, "h")) || (generated.endsWith(`${sep}.husky${sep}_`) && isThere(husky));
  // Through a link, tgp could be editing a script that other repositories share.
  const isOurs = (path: string): boolean => realPath(path) === join(realPath(repo.root), shownPath(repo.root, path));
  const editable =
    husky.startsWith(repo.root + sep) && [husky, ...HOOK_NAMES.map((name) => join(husky, name))].every(isOurs);
  return { configured, husky: isHusky && editable ? husky : undefined };
}

function shownFolder(repo: Repository, folder: string): string {
  return folder.startsWith(repo.root + sep) ? shownPath(repo.root, folder) : folder;
}

export async function manageHooks(caller: Caller, { action }: Input<"hooks">): Promise<SetupResult> {
  const { repo } = discover(caller.cwd, caller.env);
  const outcome =
    action === "uninstall"
      ? handOverToLfs(repo, await carryOut(repo, planHooksRemoval(repo)))
      : await carryOut(repo, planHooks(repo));
  const paths = toCommit(repo, outcome.changed);
  return {
    ...outcome,
    next:
      paths.length > 0 ? [`Commit the change to ${paths.join(", ")}, since the whole team shares these hooks.`] : [],
  };
}

/**
 * Call it after tgp's hooks were taken out. If Git LFS was set up after tgp it has no pre-push hook of its own,
 * since tgp's uploaded for it. It needs one now.
 */
export function handOverToLfs(repo: Repository, outcome: SetupResult): SetupResult {
  if (outcome.dry_run || outcome.changed.length === 0 || !hasLfsContent(repo)) return outcome;
  const folder = hooksFolder(repo);
  if (callsLfs(readBytes(join(folder, "pre-push")))) return outcome;
  const note =
    isInside(repo.commonDir, folder) && repo.maybe(["lfs", "update"]) !== undefined
      ? "Git LFS now has its own hooks, since tgp's no longer uploads its content."
      : "tgp's hook no longer uploads Git LFS content. See that your pre-push hook does: git lfs update --manual";
  return { ...outcome, notes: [...outcome.notes, note] };
}
