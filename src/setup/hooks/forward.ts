// For hooks that tgp may neither edit nor move: this repository alone is pointed at a folder of tgp's,
// whose hooks first run the ones that git would have run.

import { basename, join } from "node:path";
import type { Repository } from "../../git/repository.ts";
import { isExecutable } from "../../system/programs.ts";
import { type FileChange, planBytes, readBytes } from "../file-changes.ts";
import { HOOK_NAMES, HOOKS, REMOVED, SHEBANG, shims, withBlock } from "./scripts.ts";

export const LOCAL = "tgp-hooks";
export const FORWARD = `${LOCAL}/forward`;

const USUAL = [
  ...["applypatch-msg", "pre-applypatch", "post-applypatch", "pre-merge-commit", "post-commit", "pre-rebase"],
  ...["post-checkout", "post-merge", "post-rewrite", "pre-auto-gc", "sendemail-validate"],
  ...["pre-receive", "update", "post-receive", "post-update"],
  ...["p4-changelist", "p4-prepare-changelist", "p4-post-changelist", "p4-pre-submit"],
];
// Git runs the first two very often, and acts differently when one of the others merely exists.
const ONLY_IF_USED = ["reference-transaction", "post-index-change", "push-to-checkout", "proc-receive"];
const INCLUDE = /^\[includeIf "gitdir:.*"\]\r?\n\tpath = tgp-hooks\/\w+\.config\r?\n/gm;

export function planForwarding(repo: Repository, displaced: string): FileChange[] {
  const hook = (name: string, body: string, reason: string): FileChange =>
    planBytes(join(repo.commonDir, FORWARD, name), withBlock(SHEBANG, body), reason, true);
  const find = (name: string): string => `${shims("forward")}\ntgp_find_displaced ${name}`;
  return [
    ...HOOK_NAMES.map((name) =>
      hook(
        name,
        `${shims("tgp", "beside")}\n${find(name)}\ntgp_beside "$tgp_displaced" ${name} "$@" || exit\n`,
        HOOKS[name],
      ),
    ),
    ...[...USUAL, ...ONLY_IF_USED.filter((name) => isExecutable(join(displaced, name)))].map((name) =>
      hook(name, `${find(name)} || exit 0\nexec "$tgp_displaced" "$@"\n`, "runs your own hook of that name"),
    ),
    ...pointGitAtThem(repo),
  ];
}

export function planForwardingRemoval(repo: Repository): FileChange[] {
  const config = join(repo.commonDir, "config");
  const files = [...HOOK_NAMES, ...USUAL, ...ONLY_IF_USED].map((name) => `forward/${name}`);
  return [
    planBytes(config, (readBytes(config) ?? "").replace(INCLUDE, ""), "core.hooksPath, as it was before"),
    ...["relative.config", "absolute.config", ...files].map((file) =>
      planBytes(join(repo.commonDir, LOCAL, file), null, REMOVED),
    ),
  ];
}

/**
 * A relative core.hooksPath is lost in a linked worktree, and an absolute one when the repository moves.
 * Each is therefore set under the condition that makes it true. Where neither holds, git runs the other hooks itself.
 */
function pointGitAtThem(repo: Repository): FileChange[] {
  const common = process.platform === "win32" ? repo.commonDir.replaceAll("\\", "/") : repo.commonDir;
  const pattern = common.replace(/[[*?\\]/g, "\\$&");
  const inMainWorktree = repo.gitDir === repo.commonDir;
  const isDotGit = inMainWorktree ? repo.gitDir === join(repo.root, ".git") : basename(common) === ".git";
  const settings = [
    ...(isDotGit ? [{ file: "relative.config", path: `.git/${FORWARD}`, where: ["**/.git"] }] : []),
    { file: "absolute.config", path: `${common}/${FORWARD}`, where: [pattern, `${pattern}/worktrees/*`] },
  ];
  const includes = settings.flatMap(({ file, where }) =>
    where.map((gitDir) => `[includeIf ${quoted(`gitdir:${gitDir}`)}]\n\tpath = ${LOCAL}/${file}\n`),
  );
  const block = Buffer.from(includes.join("")).toString("latin1");
  const config = join(repo.commonDir, "config");
  const text = readBytes(config) ?? "";
  const rest = text.replace(INCLUDE, "").replace(/[^\n]$/, "$&\n");
  const isInForce = text.includes(block) && !/^\s*hookspath\b/im.test(text.slice(text.indexOf(block)));
  const reason = "points this repository, and no other, at tgp's hooks";
  return [
    ...settings.map(({ file, path }) => ({
      path: join(repo.commonDir, LOCAL, file),
      content: `[core]\n\thooksPath = ${quoted(path)}\n`,
      reason,
    })),
    planBytes(config, isInForce ? text : rest + block, reason),
  ];
}

function quoted(value: string): string {
  return `"${value.replace(/["\\]/g, "\\$&")}"`;
}
