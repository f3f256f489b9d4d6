// Checks that git and the agents can reach tgp.
import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import type { Repository } from "../../git/repository.ts";
import { listed } from "../../run/text.ts";
import { type Env, pathList } from "../../system/environment.ts";
import { readIfThere } from "../../system/files.ts";
import { hasProgram, isExecutable } from "../../system/programs.ts";
import { planAgents, setUpAgents } from "../agents/agents.ts";
import { type FileOutcome, pendingChanges, readBytes, shownPath } from "../file-changes.ts";
import { FORWARD } from "../hooks/forward.ts";
import { hooksFolder, locationFile, planHooks } from "../hooks/install.ts";
import { HOOK_NAMES, hasBlock } from "../hooks/scripts.ts";
import { ignoredAmong, outsideCheckout, withinCheckout } from "../outcome.ts";
import { type Diagnostic, type DoctorCheck, fault, fine, orFine, warning } from "./check.ts";

const INSTALL = "Run: tgp hooks install";

export const hooks: DoctorCheck = ({ repo, env }) => {
  const folder = hooksFolder(repo);
  const shown = shownPath(repo.root, folder);
  const isForwarding = shown.endsWith(FORWARD);
  const { changes } = planHooks(repo);
  const outside = outsideCheckout(repo, changes);
  if (outside)
    return [fault(`The hooks need ${outside.names}, which the sparse checkout leaves out.`, `Run: ${outside.fix}`)];
  const pending = pendingChanges(repo.root, changes).filter(
    ({ path }) => resolve(repo.root, path) !== locationFile(repo),
  );
  // As after an upgrade, or after the repository was moved.
  const isOnlyOld = ({ path, action }: FileOutcome): boolean =>
    action === "removed" ||
    (action === "updated" && (hasBlock(readBytes(resolve(repo.root, path))) || path.includes(".tgp/hooks/"))) ||
    (isForwarding && path.endsWith("config"));

  if (!pending.every(isOnlyOld)) {
    if (!existsSync(locationFile(repo))) return [fault("tgp's git hooks are not installed.", INSTALL)];
    const displaced = pending.some(({ action }) => action === "moved") || !shown.endsWith("/hooks");
    const cause = displaced ? "were displaced by another tool or setting" : "are incomplete";
    return [fault(`tgp's git hooks ${cause}.`, INSTALL)];
  }
  if (!isForwarding && changes.some(({ path }) => path.replaceAll("\\", "/").includes(FORWARD) && existsSync(path))) {
    const hint = "Find it, and unset it: git config --show-origin core.hooksPath";
    return [fault(`core.hooksPath names ${shown}, by a setting that overrides tgp's.`, hint)];
  }
  const files = HOOK_NAMES.flatMap((name) =>
    [name, `${name}.legacy`].filter((file) => file === name || hasBlock(readBytes(join(folder, file)))),
  );
  const dead = files.filter((file) => !isExecutable(join(folder, file)));
  if (dead.length > 0 && !existsSync(folder)) {
    return [fault(`Git looks for hooks in ${shown}, which husky has not made in this worktree.`, "Run: npx husky")];
  }
  const off = ["HUSKY", "LEFTHOOK"].find(
    (name) => env[name] === "0" && readIfThere(join(folder, name === "HUSKY" ? "h" : "pre-commit"))?.includes(name),
  );
  const findings = [
    dead.length > 0 &&
      fault(
        `Git passes over ${listed(dead)} in ${shown}: not executable.`,
        `Run: chmod +x ${dead.map((file) => `${shown}/${file}`).join(" ")}`,
      ),
    off !== undefined && fault(`${off}=0 switches the hooks off in this shell.`, `Unset ${off}.`),
    dead.length === 0 &&
      pending.length > 0 &&
      warning("tgp's git hooks run, but were set up by another version, or in another place.", INSTALL),
  ];
  return orFine(findings, `in ${shown}`);
};

/** Mirrors tgp_find in hooks/tgp.sh. */
export const launcher: DoctorCheck = async ({ repo, env }) => {
  const has = (program: string): boolean => hasProgram(program, env, repo.root);
  if (has("tgp") && has("node")) return orFine([await missingAtLogin(repo, env, "tgp")], "on PATH");
  const [node = "", script = ""] = readIfThere(locationFile(repo))?.split("\n") ?? [];
  const hasNode = isExecutable(node) || has("node");
  if (hasNode && existsSync(join(repo.root, "node_modules/tgp/bin/tgp.js"))) {
    return orFine([await missingAtLogin(repo, env, "npx")], "in node_modules");
  }
  const hint = "Install tgp globally, or as a dev dependency of this project.";
  if (hasNode && existsSync(script)) {
    return [warning("tgp is not on PATH. The git hooks find it, but an agent will not.", hint)];
  }
  return [
    fault("The git hooks cannot find tgp and node: they are not on PATH, nor where they were.", `${hint} ${INSTALL}`),
  ];
};

async function missingAtLogin(repo: Repository, env: Env, program: string): Promise<Diagnostic | undefined> {
  const PATH = await loginPath(repo, env);
  const missing = PATH === undefined ? [] : [program, "node"].filter((name) => !hasProgram(name, { PATH }, repo.root));
  if (missing.length === 0) return undefined;
  const folders = missing.flatMap(
    (name) => pathList(env.PATH).find((folder) => isExecutable(join(folder, name))) ?? [],
  );
  return warning(
    `A login shell does not find ${listed(missing)}, so neither will an agent that runs its commands in one, as Codex does.`,
    `Put this on PATH in the profile that a login shell reads (~/.profile, ~/.bash_profile or ~/.zprofile): ${[...new Set(folders)].join(":")}`,
  );
}

const SHELL_TIMEOUT_MS = 5000;

/**
 * The PATH of the user's login shell, if it tells one. Codex runs each command in such a shell, and the system's
 * profile may set PATH anew there.
 */
async function loginPath(repo: Repository, env: Env): Promise<string | undefined> {
  if (process.platform === "win32") return undefined;
  const options = { cwd: repo.root, env, timeout: SHELL_TIMEOUT_MS, killSignal: "SIGKILL" } as const;
  const output = await new Promise<string>((resolve) =>
    execFile(env.SHELL || "/bin/sh", ["-l", "-c", "/usr/bin/env"], options, (_, stdout) =>
      resolve(stdout),
    ).stdin?.end(),
  );
  return /^PATH=(.*)/m.exec(output)?.[1];
}

export const agents: DoctorCheck = ({ repo }) => {
  const hosts = setUpAgents(repo);
  if (hosts.length === 0) return fine("none set up");
  const names = hosts.map(({ name }) => name);
  const { changes, paths } = planAgents(repo, names);
  // A file that is gone was deleted on purpose.
  const behind = pendingChanges(repo.root, withinCheckout(repo, { changes, notes: [] }).changes)
    .filter(({ action }) => action === "updated")
    .map(({ path }) => path);
  const ignored = ignoredAmong(repo, paths);
  const findings = [
    behind.length > 0 && warning(`tgp's part of ${listed(behind)} is out of date.`, "Run: tgp init"),
    ignored.length > 0 &&
      warning(
        `Git ignores ${listed(ignored)}, so agents in other clones are not set up.`,
        `To share the set-up, run: git add -f ${ignored.join(" ")}`,
      ),
  ];
  return orFine(findings, listed(names));
};
