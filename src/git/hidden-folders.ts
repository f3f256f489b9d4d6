// A new folder whose own .gitignore ignores everything. Tools keep their caches so, but it could as well hold work.
import { existsSync } from "node:fs";
import { join, posix } from "node:path";
import { decodePath, records } from "./objects.ts";
import type { Repository } from "./repository.ts";

const TOOL_MARKERS = ["CACHEDIR.TAG", "pyvenv.cfg", "conda-meta", "meson-private"];
const TOOL_FOLDER = /(^|\/)(\.[^/]+|node_modules|htmlcov)\//;

/** Takes ignored .gitignore files out of a listing. One that hides its own folder stays, unless that is a tool's cache. */
export function withoutIgnoredRules(repo: Repository, untracked: string[], excludeFile: string): string[] {
  const rules = untracked.filter((path) => path === ".gitignore" || path.endsWith("/.gitignore"));
  if (rules.length === 0) return untracked;
  const input = Buffer.from(rules.map((path) => `./${path}\0`).join(""), "latin1");
  const args = ["check-ignore", "-z", "--verbose", "--no-index", "--stdin"];
  const fields = records(repo.attempt(args, { input, env: { GIT_LITERAL_PATHSPECS: undefined } }).stdout);
  const ignored = new Set<string>();
  const hiding: string[] = [];
  for (let index = 0; index + 3 < fields.length; index += 4) {
    const [source, , pattern = "", asked = ""] = fields.slice(index, index + 4);
    const path = asked.slice("./".length);
    if (pattern.startsWith("!")) continue;
    if (source !== path || isOfTool(repo, decodePath(path))) ignored.add(path);
    else hiding.push(path);
  }
  for (const path of ignoredAnyway(repo, hiding, excludeFile)) ignored.add(path);
  return untracked.filter((path) => !ignored.has(path));
}

/** The paths that the root's rules ignore too, as dist/* would. check-ignore cannot tell: it names only the innermost rule. */
function ignoredAnyway(repo: Repository, paths: string[], excludeFile: string): string[] {
  const inFolders = paths.filter((path) => path.includes("/")).map(decodePath);
  if (inFolders.length === 0) return [];
  const sources = [excludeFile, join(repo.root, ".gitignore")]
    .filter(existsSync)
    .map((file) => `--exclude-from=${file}`);
  return records(repo.bytes(["ls-files", "-z", "--others", "--ignored", ...sources, "--", ...inFolders]));
}

function isOfTool(repo: Repository, path: string): boolean {
  return TOOL_FOLDER.test(path) || TOOL_MARKERS.some((name) => existsSync(join(repo.root, posix.dirname(path), name)));
}
