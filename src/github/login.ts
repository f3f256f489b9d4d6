// Which repository on GitHub a remote is, and the user's own token for it, found as the GitHub CLI finds them.
import { spawnSync } from "node:child_process";
import { listRemotes, shownRemote } from "../git/remote.ts";
import type { Repository } from "../git/repository.ts";
import { TgpError } from "../run/errors.ts";
import { type Env, without } from "../system/environment.ts";
import { systemProgram } from "../system/programs.ts";
import { GithubApi } from "./api.ts";
import { tokenForGit, withoutToken } from "./token.ts";

export interface Login {
  api: GithubApi;
  /** Whose repository the branches are pushed to. With a fork, that is not the one that gets the pull requests. */
  owner: string;
  /** The environment without the token, and what git needs of that to fetch and push. */
  env: Env;
  credentials: Env;
}

const FOR_GITHUB = ["GH_TOKEN", "GITHUB_TOKEN"];
const FOR_ENTERPRISE = ["GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"];
const TOKEN_VARIABLES = [...FOR_GITHUB, ...FOR_ENTERPRISE];
const REMOTE_URL =
  /^(?:\w+:\/\/(?:[^@/]+@)?([^/:]+)(?::\d+)?\/|(?:[^@/]+@)?([^/:]{2,}):\/?)([\w.-]+\/[\w.-]+?)(?:\.git)?\/?$/;

/** `remotes` are the one that has the trunk, and the one that takes the branches. `given` is from --token-file. */
export function logIn(
  { repo, env, signal }: { repo: Repository; env: Env; signal?: AbortSignal },
  remotes: { base: string; head: string },
  given?: string,
): Login {
  const { host, name } = repositoryAt(repo, env, remotes.base);
  const isCloud = host === "github.com" || host.endsWith(".ghe.com");
  // A token for github.com must not go to whatever other host a remote names.
  const variables = isCloud ? FOR_GITHUB : env.GITHUB_API_URL ? [...FOR_ENTERPRISE, ...FOR_GITHUB] : FOR_ENTERPRISE;
  const token = given?.trim() || variables.map((variable) => env[variable]?.trim()).find(Boolean) || fromGh(host, env);
  if (!token) {
    const hint = `Log in with: gh auth login --hostname ${host}. Or put a token in ${variables[0]}.`;
    throw new TgpError("UNAUTHORIZED", `There is no GitHub login for ${host}.`, hint);
  }
  const root = env.GITHUB_API_URL || (isCloud ? `https://api.${host}` : `https://${host}/api/v3`);
  const denied = `The token must be allowed to write pull requests of ${name}, and to read its checks. See: gh auth status`;
  const held = Object.fromEntries(TOKEN_VARIABLES.map((variable) => [variable, env[variable]]));
  return {
    api: new GithubApi(`${root}/repos/${name}`, token, signal, { again: "Call again", denied }),
    owner: repositoryAt(repo, env, remotes.head).name.split("/")[0] ?? "",
    env: withoutToken(without(env, TOKEN_VARIABLES), token),
    credentials: given ? tokenForGit(env, env.GITHUB_SERVER_URL || `https://${host}`, token) : held,
  };
}

function repositoryAt(repo: Repository, env: Env, remote: string): { host: string; name: string } {
  const url = listRemotes(repo).get(remote) ?? "";
  const [, inUrl, inScp, name = env.GITHUB_REPOSITORY] = REMOTE_URL.exec(url) ?? [];
  const host = env.GH_HOST || (inUrl ?? inScp ?? "github.com").toLowerCase().replace(/^(ssh|www)\./, "");
  if (name) return { host, name };
  const message = `Remote ${remote} is not a repository on GitHub: ${shownRemote(repo, url)}`;
  throw new TgpError("USAGE", message, "tgp opens pull requests only there. Leave --pr out, and push the branches.");
}

function fromGh(host: string, env: Env): string | undefined {
  const options = { env, encoding: "utf8", timeout: 30_000, windowsHide: true } as const;
  const { status, stdout } = spawnSync(systemProgram("gh"), ["auth", "token", "--hostname", host], options);
  return status === 0 ? stdout.trim() : undefined;
}
