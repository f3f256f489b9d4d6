import * as z from "zod/mini";
import type { Found, ProjectFiles } from "./project-files.ts";

const table = z.catch(z.record(z.string(), z.catch(z.string(), "")), {});
const manifestSchema = z.object({
  scripts: table,
  dependencies: table,
  devDependencies: table,
  packageManager: z.catch(z.string(), ""),
  prettier: z.optional(z.unknown()),
});

const LOCKS = { pnpm: ["pnpm-lock.yaml", "pnpm-workspace.yaml"], yarn: ["yarn.lock"], bun: ["bun.lock", "bun.lockb"] };
const ONLY_PRINTS = /^(\s*(echo\b[^&;|]*|exit\b[^&;|]*|true|false|:)?\s*(&&|;|$))*$/;
const REWRITES = /--(fix|write|apply)\b(?!-dry)|\bprettier\b.* -w\b/;
const CHECKS_FORMAT = /\bbiome (check|ci)\b|\bprettier\b|\bdprint check\b/;
const FORMAT_CHECK = /^((format|fmt|prettier)[:_-]?(check|ci|verify)|(check|lint|test)[:_-]?(format|fmt|prettier))$/i;

export function node(files: ProjectFiles): Found {
  if (!files.has("package.json")) return {};
  const manifest = parse(files.text("package.json"));
  if (!manifest) return { notes: ["package.json is not a valid JSON object, so no command was taken from it."] };
  const manager =
    /^(npm|pnpm|yarn|bun)@/.exec(manifest.packageManager)?.[1] ??
    Object.entries(LOCKS).find(([, locks]) => files.has(...locks))?.[0] ??
    "npm";
  const scripts = new Map(
    Object.entries(manifest.scripts).filter(([, script]) => !isPlaceholder(script.slice(0, 200))),
  );
  const run = (name: string | undefined): string | undefined =>
    // `bun test` is bun's own runner, not the script.
    name && (name === "test" && manager !== "bun" ? `${manager} test` : `${manager} run ${name}`);
  const reads = (name: string): boolean => scripts.has(name) && !REWRITES.test(scripts.get(name) ?? "");

  const lint = ["lint", "lint:check", "lint:ci", "check:lint"].find(reads);
  const lintScript = scripts.get(lint ?? "") ?? "";
  const format = [...scripts].find(
    ([name, script]) =>
      reads(name) &&
      (FORMAT_CHECK.test(name) || (/^(format|fmt|prettier)$/.test(name) && /--check\b| -[cl]\b/.test(script))),
  )?.[0];
  const isInLint = CHECKS_FORMAT.test(lintScript) || (format !== undefined && lintScript.includes(format));
  const configured = manifest.prettier !== undefined || files.names(/^(\.prettierrc|prettier\.config\.)/).length > 0;
  const exec = { npm: "npx --no --", pnpm: "pnpm exec", bun: "bun run" }[manager] ?? manager;
  const prettier =
    configured && (manifest.devDependencies.prettier || manifest.dependencies.prettier)
      ? `${exec} prettier --check .`
      : undefined;

  const stopWatching = watchOff(scripts.get("test") ?? "");
  const test = (stopWatching ? ["test:ci", "test:run", "test"] : ["test", "test:ci", "test:unit"]).find((name) =>
    scripts.has(name),
  );
  return {
    test: test === "test" && stopWatching ? `${run(test)}${manager === "npm" ? " --" : ""} ${stopWatching}` : run(test),
    lint: run(lint),
    format: isInLint ? undefined : (run(format) ?? prettier),
    definedIn: "package.json",
    notes:
      scripts.has("lint") && !lint
        ? ['The "lint" script rewrites files, which a gate must not do. Set commands.lint to one that only checks.']
        : [],
  };
}

/** Such as the one that `npm init` writes: it runs nothing, and says that there is nothing to run. */
function isPlaceholder(script: string): boolean {
  return ONLY_PRINTS.test(script) && /^\s*$|\b(no|none|not|todo|error)\b/i.test(script);
}

function parse(text: string): z.infer<typeof manifestSchema> | undefined {
  try {
    return manifestSchema.parse(JSON.parse(text));
  } catch {
    return undefined;
  }
}

/** The flag that makes a test script end, where it would wait for changes. */
function watchOff(script: string): string | undefined {
  if (/--watch(All)?[= ]false|--no-watch/.test(script)) return undefined;
  if (/\b(react-scripts|craco) test\b|--watchAll\b/.test(script)) return "--watchAll=false";
  return /\bng test\b|--watch(\s|$)/.test(script) ? "--watch=false" : undefined;
}
