// A token is held in memory, and reaches only the API and tgp's own fetches and pushes.
import { Repository } from "../git/repository.ts";
import type { Env } from "../system/environment.ts";

/** The repository as it is fetched into, where the checkout has left no credentials behind. */
export function withToken(repo: Repository, server: string, token: string): Repository {
  return new Repository(repo, { ...repo.env, ...tokenForGit(repo.env, server, token) });
}

/** The variables that have git send the token to this server. */
export function tokenForGit(env: Env, server: string, token: string): Env {
  const first = Number(env.GIT_CONFIG_COUNT) || 0;
  // The empty value drops a header that the checkout has set, since GitHub refuses a request with two.
  const settings = ["", `Authorization: Basic ${basic(token)}`].flatMap((value, index) => [
    [`GIT_CONFIG_KEY_${first + index}`, `http.${server}/.extraHeader`],
    [`GIT_CONFIG_VALUE_${first + index}`, value],
  ]);
  return { ...Object.fromEntries(settings), GIT_CONFIG_COUNT: String(first + 2) };
}

export function withoutToken(env: Env, token: string): Env {
  return Object.fromEntries(Object.entries(env).filter(([, value = ""]) => !holds(value, token)));
}

/** Whether a command could read it from git's config, where actions/checkout puts it unless told not to. */
export function isInGitConfig(repo: Repository, token: string): boolean {
  return holds(repo.text(["config", "--list"]), token);
}

function holds(text: string, token: string): boolean {
  return text.includes(token) || text.includes(basic(token));
}

function basic(token: string): string {
  return Buffer.from(`x-access-token:${token}`).toString("base64");
}
