// A small project, and what `tgp prove` says of edits to it, on the built CLI.
import { readdirSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { expect } from "vitest";
import { type Folder, sandbox } from "./sandbox.ts";

export const HEAD = 'const t = require("node:test"), a = require("node:assert");\n';
export const it = (name: string, from: number, to: number, code = "../f") =>
  `t("${name}", () => a.equal(require("${code}").f(${from}), ${to}));\n`;
export const [ONE, NEG, KNOWN, EMPTY] = [
  it("one", 1, 2),
  it("neg", -5, 0),
  it("known", 1, 7),
  't("empty", () => {});\n',
];
export const [OLD, FIX, BAD] = ["x + 1", "(x < 0 ? 0 : x + 1)", "99"].map((value) => `exports.f = (x) => ${value};\n`);
export const scripts = (all: object, more = {}) => ({ "package.json": JSON.stringify({ scripts: all, ...more }) });

export function proving(files: Record<string, string>, command?: string) {
  const { RUSTUP_HOME = join(homedir(), ".rustup"), GOCACHE = join(homedir(), ".cache/go-build") } = process.env;
  const ignored = "node_modules\ndist\ntarget\n__pycache__\n.pytest_cache\n.venv\n.env\ndata\n";
  const repo = sandbox()
    .repo({ ".gitignore": ignored, ...files })
    .with({ RUSTUP_HOME, GOCACHE, npm_config_update_notifier: "false" });
  const prove = (edits: Record<string, string | null> = {}, ...flags: string[]) =>
    proveIn(repo.write(edits), ...(command ? ["--command", command] : []), ...flags);
  return { repo, prove };
}

/** `found` has one line for each finding. `runs` are the runs of the tests, in words. */
export function proveIn(repo: Folder, ...flags: string[]) {
  const { code, json, stderr } = repo.tgp("prove", "--mutants", "0", ...flags);
  expect(readdirSync(join(repo.box.dir, "tmp")).filter((name) => name.startsWith("tgp-"))).toEqual([]);
  const found = [
    ...(json.tests ?? []).map(({ result, test }) => `${result} ${test}`),
    ...(json.concerns ?? []).map(({ kind, item }) => `${kind} ${item}`),
  ];
  return { ...json, code, found: found.sort(), runs: stderr.match(/(?<=^tgp: running ).*/gm) ?? [] };
}
