// What a project uses from the folders around it: dependencies at a relative path, data that a .env file names, and settings that tools look for upwards.
import { existsSync, readdirSync } from "node:fs";
import { dirname, join, relative, resolve, sep } from "node:path";
import { readObjects } from "../../git/objects.ts";
import type { Repository } from "../../git/repository.ts";
import { tempFolder } from "../../system/environment.ts";
import { readIfThere } from "../../system/files.ts";
import { isInside } from "../../system/paths.ts";
import { isSystemPath, statsOf } from "./mirror.ts";

const MANIFEST =
  /(^|\/)(Cargo\.toml|go\.(mod|work)|package\.json|tsconfig[\w.]*\.json|pyproject\.toml|requirements[\w-]*\.txt|pytest\.ini|Gemfile|composer\.json|pom\.xml|settings\.gradle(\.kts)?|CMakeLists\.txt|\.cargo\/config\.toml)$/;
const WAY_UP = /(?<![\w./-])(\.\.\/)+[\w@][\w@./-]*/g;
const PATH_IN_SETTING = /=["']?(?:(?:file|sqlite):\/*?)?((?:\.\.)?\/[^/\s"'?][^\s"'?]*)/g;
const FOUND_UPWARDS = [
  "node_modules",
  ".cargo/config.toml",
  ".cargo/config",
  "rust-toolchain.toml",
  "rust-toolchain",
  ".tool-versions",
  "mise.toml",
  ".nvmrc",
  ".node-version",
  ".python-version",
  ".ruby-version",
];
const MOST_MANIFESTS = 500;

export interface Surroundings {
  /** The folder above the worktree that the copy stands for, so that each way up leads to a twin. */
  top: string;
  /** Each with its path from `top`. */
  found: { path: string; route: string }[];
}

/** `paths` are those of `tree`. Cargo reads the settings in `home` wherever it runs. */
export function surroundingsOf(repo: Repository, tree: string, paths: string[], home: string): Surroundings {
  const manifests = paths.filter((path) => MANIFEST.test(path) && !path.includes("\n")).slice(0, MOST_MANIFESTS);
  const texts = readObjects(
    repo,
    manifests.map((path) => `${tree}:${path}`),
  );
  const named = [
    ...namedInSettings(repo.root, home),
    ...manifests.flatMap((path, index) =>
      (`${texts[index] ?? ""}`.match(WAY_UP) ?? []).map((way) => resolve(repo.root, dirname(path), way)),
    ),
  ].filter((path) => !isInside(repo.root, path) && !isInside(path, repo.root) && existsSync(path));
  let top = dirname(repo.root);
  while (named.some((path) => !isInside(top, path)) && top !== dirname(top)) top = dirname(top);

  const found = [...new Set(named)].map((path) => ({ path, route: relative(top, path) }));
  for (const name of FOUND_UPWARDS) {
    const owner = foldersAbove(repo.root).find((folder) => existsSync(join(folder, name)));
    if (owner === undefined || (owner === home && name.startsWith(".cargo"))) continue;
    found.push({ path: join(owner, name), route: isInside(top, owner) ? relative(top, join(owner, name)) : name });
  }
  return { top, found };
}

/** The data that a .env file points the tests at, as DATA_DIR=/srv/shop does. Programs, and folders that all share, are none. */
function namedInSettings(root: string, home: string): string[] {
  const text = readdirSync(root)
    .flatMap((name) => (/^\.env(\.|$)/.test(name) ? (readIfThere(join(root, name)) ?? []) : []))
    .join("\n");
  const isData = (path: string): boolean => {
    const stats = statsOf(path);
    const isProgram = stats?.isDirectory()
      ? existsSync(join(path, "bin"))
      : !stats?.isFile() || (stats.mode & 0o100) !== 0;
    return (
      !isProgram &&
      !isSystemPath(path) &&
      !isInside(path, home) &&
      !isInside(path, tempFolder()) &&
      path.split(sep).length > 2
    );
  };
  return [...text.matchAll(PATH_IN_SETTING)].map(([, path = ""]) => resolve(root, path)).filter(isData);
}

function foldersAbove(path: string): string[] {
  return path.split(sep).map((_, index) => resolve(path, `..${sep}`.repeat(index + 1)));
}
