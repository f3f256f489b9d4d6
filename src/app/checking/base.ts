// What `verify` and `prove` compare with where no flag names it, and how they fetch it.

import { readObjects } from "../../git/objects.ts";
import type { Repository } from "../../git/repository.ts";
import { findTrunk } from "../../git/trunk.ts";
import { withToken } from "../../github/token.ts";
import { orError, TgpError } from "../../run/errors.ts";
import { decodeText } from "../../system/files.ts";
import type { Fetcher } from "../../verify/fetch.ts";
import { CONFIG_PATH } from "../../workflow/config-defaults.ts";
import type { Context } from "../call/context.ts";
import type { Input } from "../table/commands.ts";
import type { CiRequest } from "./ci.ts";

/** A CI checkout never has the runs, so there fetching needs no flag. */
export async function fetcherFor(
  context: Context,
  flag: Input<"verify">["fetch"],
  ci: CiRequest | undefined,
  token: string | undefined,
): Promise<Fetcher | undefined> {
  if (!flag && !ci) return undefined;
  const { Fetcher } = await import("../../verify/fetch.ts");
  const { repo, interactive, signal } = context;
  const remote = typeof flag === "string" ? flag : (findTrunk(repo)?.remote ?? "origin");
  const server = context.env.GITHUB_SERVER_URL;
  return new Fetcher(token && server ? withToken(repo, server, token) : repo, remote, ci?.fork, {
    interactive,
    signal,
  });
}

export async function defaultBase(
  repo: Repository,
  ci: CiRequest | undefined,
  fetcher: Fetcher | undefined,
): Promise<string> {
  // The change's own config could name its branch as the trunk, so it is asked only where no other is to be had.
  const usual = ci?.baseBranch ? undefined : findTrunk(repo);
  const name = ci?.baseBranch ?? (await configuredTrunk(repo, [...(usual ? [usual.ref] : []), "HEAD"])) ?? usual?.name;
  const fetched = await fetcher?.branch(...(name ? [name] : ["main", "master"]));
  const base = fetched ?? (name === usual?.name ? usual : findTrunk(repo, name))?.ref;
  if (base) return (await fetcher?.commit(base)) ?? base;
  throw new TgpError(
    "NOT_FOUND",
    `This clone has no trunk${name ? ` ${name}` : ""} to verify against.`,
    "Name the base with --base. In a clone of one branch, add --fetch.",
  );
}

/** The `trunk` key of the first of these commits that has a config. */
async function configuredTrunk(repo: Repository, revisions: string[]): Promise<string | undefined> {
  const names = revisions.map((revision) => `${revision}:${CONFIG_PATH}`);
  const content = readObjects(repo, names).find(Boolean);
  if (!content?.includes("trunk")) return undefined;
  const { parseConfig } = await import("../../workflow/parse/config.ts");
  const config = orError(() => parseConfig(decodeText(content), CONFIG_PATH));
  return config instanceof TgpError ? undefined : config.trunk;
}
