// Fails when a source file imports against the direction in docs/architecture.md.
import { readdirSync, readFileSync } from "node:fs";
import { posix } from "node:path";

const LAYERS = [
  "run",
  "system",
  "detect",
  "git",
  "github",
  "store",
  "worktree",
  "crosscheck",
  "gates",
  "workflow",
  "evaluation",
  "verify",
  "app",
];
const FRONT_ENDS = ["setup", "hooks", "driver", "server", "mcp", "cli"];
const ORDER = [...LAYERS, ...FRONT_ENDS, "canvas", "main.ts"];
const IMPORT = /^(?:import|export) (type )?[^;]*?from "([^"]+)"|^import "([^"]+)"|\bimport\("([^"]+)"\)/gms;
const LAZY_LOAD = /\bgetBuiltinModule\b|(?<![\w."'])require\("/;

function fault(file, target, typeOnly) {
  const from = file.split("/")[0];
  if (!ORDER.includes(from)) return "is in no known layer";
  if (!target.startsWith(".")) {
    if (from === "run" && !target.startsWith("zod")) return "run/ is pure: it imports only zod";
    if (from === "canvas" && target.startsWith("node:")) return "canvas/ runs in a browser";
    return null;
  }
  const to = posix.join(posix.dirname(file), target).split("/")[0];
  if (to === from) return from === "app" ? faultInApp(file, posix.join(posix.dirname(file), target), typeOnly) : null;
  if (from === "canvas" && to !== "run" && !typeOnly) return "canvas/ imports only types from layers other than run/";
  return ORDER.indexOf(to) > ORDER.indexOf(from) || !ORDER.includes(to) ? `${from}/ may not import ${to}/` : null;
}

function faultInApp(file, target, typeOnly) {
  const [from, to] = [file, target].map((path) => path.split("/")[1]);
  if (to === "table" && typeOnly) return null;
  const isAllowed = [from, "call"].includes(to) || from === "table" || (from === "people" && to === "agent");
  return isAllowed ? null : `app/${from}/ may not import app/${to}/`;
}

const root = process.argv[2] ?? "src";
const files = readdirSync(root, { recursive: true }).map((file) => file.replaceAll("\\", "/"));
for (const file of files.filter((name) => /(?<!\.d)\.tsx?$/.test(name))) {
  const source = readFileSync(`${root}/${file}`, "utf8");
  if (!file.startsWith("system/fast/") && LAZY_LOAD.test(source.replace(/`[^`]*`/g, ""))) {
    console.error(`${root}/${file}: load a module on first use through system/fast/lazy.ts`);
    process.exitCode = 1;
  }
  for (const [, typeOnly, ...targets] of source.matchAll(IMPORT)) {
    const target = targets.find(Boolean);
    const reason = fault(file, target, Boolean(typeOnly));
    if (reason) {
      console.error(`${root}/${file}: import of ${target}: ${reason}`);
      process.exitCode = 1;
    }
  }
}
