// Where the running tgp came from, in a form that a CI job can install.
import { join, relative, resolve } from "node:path";
import * as z from "zod/mini";
import type { Repository } from "../../git/repository.ts";
import { packagePath } from "../../system/build.ts";
import { readDisposable } from "../../system/files.ts";
import { isInside, realPath } from "../../system/paths.ts";

export interface OwnSource {
  /** What npm installs, or `blob:<id>` for a tarball in the project's own history. */
  spec: string;
  /** What must be true before the job can get it. */
  caveat?: string;
}

const lockSchema = z.object({ packages: z.record(z.string(), z.object({ resolved: z.optional(z.string()) })) });
const builtFromSchema = z.object({ remote: z.string(), commit: z.string(), unpushed: z.boolean() });

export function ownSource(repo: Repository, folder = packagePath()): OwnSource | undefined {
  const source = asDependency(repo, folder) ?? asBuilt(folder);
  // It is pasted into YAML, inside an expression.
  return source && /^[\w+:/.@%#~=-]+$/.test(source.spec) ? source : undefined;
}

/** npm notes beside the packages that it installs where each came from. */
function asDependency(repo: Repository, folder: string): OwnSource | undefined {
  const lock = lockSchema.safeParse(readDisposable(join(folder, "../.package-lock.json"))).data;
  const resolved = lock?.packages["node_modules/tgp"]?.resolved ?? "";
  const [, remote, commit] = /^git\+(.+)#(\w+)$/.exec(resolved) ?? [];
  if (remote && commit) return fromGit(remote, commit);
  if (/^https?:/.test(resolved)) return { spec: withoutLogin(resolved) };
  if (!resolved.startsWith("file:")) return undefined;
  const file = realPath(resolve(folder, "../..", resolved.slice("file:".length)));
  const path = relative(repo.root, file).replaceAll("\\", "/");
  const blob = isInside(repo.root, file) && repo.maybe(["hash-object", "--no-filters", "--", path]);
  // Name the tarball by its blob id. The change under review could put another file at its path.
  return blob
    ? { spec: `blob:${blob}`, caveat: `Commit ${path}, even if git ignores it, and not through Git LFS.` }
    : undefined;
}

/** build.mjs notes the clone that it ran in, and a tarball keeps that. */
function asBuilt(folder: string): OwnSource | undefined {
  const { data } = builtFromSchema.safeParse(readDisposable(join(folder, "dist/built-from.json")));
  if (!data) return undefined;
  const source = fromGit(data.remote, data.commit);
  return data.unpushed
    ? { ...source, caveat: "That commit was not on the remote when this tgp was built: push it." }
    : source;
}

/** A job has no SSH key, so an SSH address becomes the same repository's over HTTPS. */
function fromGit(remote: string, commit: string): OwnSource {
  const [, host, path] =
    /^ssh:\/\/(?:[^@/]+@)?([^:/]+)(?::\d+)?[:/](.+)/.exec(remote) ??
    /^(?:[^@/]+@)?([^:/]{2,}):(?!\/\/)\/?(.+)/.exec(remote) ??
    [];
  const url = host ? `https://${host}/${path}` : withoutLogin(remote).replace(/^\//, "file:///");
  const caveat = url.startsWith("file:")
    ? "That is a folder of this machine, which a hosted runner cannot reach."
    : undefined;
  return { spec: `git+${url}#${commit}`, caveat };
}

function withoutLogin(url: string): string {
  return url.replace(/^(\w+:\/\/)[^/]*@/, "$1");
}
