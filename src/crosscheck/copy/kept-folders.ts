import type { Repository } from "../../git/repository.ts";
import { unheldCargoBuilds } from "./cargo.ts";
import { parkedPackages } from "./packages.ts";

/** What copies keep between calls, and no copy is using now. */
export function keptFolders(repo: Repository): string[] {
  return [...unheldCargoBuilds(repo), parkedPackages(repo)];
}
