// The programs of each kind of project, and the caches outside the worktree that they write.
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { type Env, homeFolder } from "../../system/environment.ts";

interface Toolchain {
  /** A file at the project's root, or a program in its commands, that shows it to be of this kind. */
  file: RegExp;
  program?: RegExp;
  /** Each takes any further arguments. None of them publishes or installs. */
  commands: string[];
  caches?: (folders: { env: Env; home: string; cache: string }) => string[];
}

const verbs = (program: string, words: string): string[] => words.split(" ").map((word) => `${program} ${word}`);

const TOOLCHAINS: Toolchain[] = [
  {
    file: /^package\.json$/,
    program: /^(node|npm|npx)$/,
    commands: ["node", "npx", ...verbs("npm", "test run exec ls")],
    caches: ({ env, home }) => [env.npm_config_cache || join(home, ".npm")],
  },
  { file: /^pnpm-lock\.yaml$/, program: /^pnpm$/, commands: verbs("pnpm", "test run exec ls") },
  { file: /^yarn\.lock$/, program: /^yarn$/, commands: verbs("yarn", "test run exec why") },
  { file: /^bun\.lockb?$/, program: /^bun$/, commands: ["bunx", ...verbs("bun", "test run -e")] },
  { file: /^deno\.jsonc?$/, program: /^deno$/, commands: verbs("deno", "test run task eval check lint fmt") },
  {
    file: /^(pyproject\.toml|setup\.(py|cfg)|requirements.*\.txt|tox\.ini)$/,
    program: /(^|\/)(python3?|pytest)$/,
    commands: "python python3 pytest ruff black mypy".split(" ").flatMap((name) => [name, `.venv/bin/${name}`]),
  },
  {
    file: /^uv\.lock$/,
    program: /^uv$/,
    commands: ["uv run"],
    caches: ({ env, home }) => [env.UV_CACHE_DIR || join(env.XDG_CACHE_HOME || join(home, ".cache"), "uv")],
  },
  { file: /^poetry\.lock$/, program: /^poetry$/, commands: ["poetry run"] },
  {
    file: /^go\.(mod|work)$/,
    program: /^go$/,
    commands: ["gofmt", ...verbs("go", "test build run vet fmt list doc generate"), "go mod tidy"],
    caches: ({ env, home, cache }) => [
      env.GOCACHE || join(cache, "go-build"),
      env.GOMODCACHE || join(env.GOPATH || join(home, "go"), "pkg", "mod"),
    ],
  },
  {
    file: /^Cargo\.toml$/,
    program: /^cargo$/,
    commands: ["rustfmt", ...verbs("cargo", "test nextest build check run clippy fmt tree doc")],
    caches: ({ env, home }) => [
      join(env.CARGO_HOME || join(home, ".cargo"), "registry"),
      ...(env.CARGO_TARGET_DIR ? [env.CARGO_TARGET_DIR] : []),
    ],
  },
  {
    file: /^pom\.xml$/,
    commands: ["java", "javac", ...verbs("mvn", "test compile verify"), ...verbs("./mvnw", "test compile verify")],
    caches: ({ home }) => [join(home, ".m2", "repository")],
  },
  {
    file: /^(build|settings)\.gradle(\.kts)?$/,
    commands: ["java", "javac", ...verbs("gradle", "test build check"), ...verbs("./gradlew", "test build check")],
    caches: ({ env, home }) => [env.GRADLE_USER_HOME || join(home, ".gradle")],
  },
  { file: /^Gemfile$/, program: /^(ruby|bundle)$/, commands: ["ruby", "rspec", "bundle exec"] },
  { file: /^composer\.json$/, program: /^php$/, commands: ["php", "vendor/bin/phpunit"] },
  {
    file: /\.(slnx?|[cf]sproj)$/,
    program: /^dotnet$/,
    commands: verbs("dotnet", "test build run format"),
    caches: ({ env, home }) => [env.NUGET_PACKAGES || join(home, ".nuget", "packages")],
  },
  { file: /^CMakeLists\.txt$/, commands: ["ctest", "cmake --build", "cmake -S", "cmake -B"] },
  { file: /^(GNUm|M|m)akefile$/, commands: verbs("make", "test check lint build") },
];

/** `programs` are the first words of the project's commands. */
export function toolchainOf(root: string, programs: string[], env: Env): { commands: string[]; caches: string[] } {
  const names = readdirSync(root);
  const used = TOOLCHAINS.filter(
    ({ file, program }) => names.some((name) => file.test(name)) || programs.some((name) => program?.test(name)),
  );
  const home = homeFolder(env);
  const byPlatform: Record<string, string | undefined> = {
    darwin: join(home, "Library", "Caches"),
    win32: env.LOCALAPPDATA,
  };
  const cache = byPlatform[process.platform] || env.XDG_CACHE_HOME || join(home, ".cache");
  return {
    commands: used.flatMap(({ commands }) => commands),
    caches: used.flatMap(({ caches }) => caches?.({ env, home, cache }) ?? []),
  };
}
