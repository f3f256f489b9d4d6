import type { Repository } from "../../git/repository.ts";
import { idleCargoBuilds } from "./cargo.ts";
import { parkedPackages } from "./packages.ts";

/** What copies keep between calls, and no copy is using now. */
export function idleFolders(repo: Repository): string[] {
  return [...idleCargoBuilds(repo), parkedPackages(repo)];
}
