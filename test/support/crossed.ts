// A project, and the `tests` gate's word on edits to it. Each edit is undone afterwards, so one base serves many.
import { readdirSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { join } from "node:path";
import { expect } from "vitest";
import { DEFAULT_CONFIG } from "../../src/workflow/config-defaults.ts";
import { changeSince, gate } from "./gates.ts";
import { type Folder, sandbox } from "./sandbox.ts";

type Files = Record<string, string | null>;

export function project(files: Record<string, string>, run: string, settings = {}) {
  const { RUSTUP_HOME = join(homedir(), ".rustup"), GOCACHE = join(homedir(), ".cache/go-build") } = process.env;
  const repo = sandbox().repo(files).with({ RUSTUP_HOME, GOCACHE });
  const check = async (edits: Files, keys = {}, prepare?: (repo: Folder) => void) => {
    repo.write(edits);
    prepare?.(repo);
    const context = {
      change: changeSince(repo, "HEAD"),
      settings: { commands: {}, test_files: DEFAULT_CONFIG.test_files, ...settings },
    };
    const before = repo.git("status", "--porcelain", "-uno");
    const evidence = await gate(repo, "tests", { run, ...keys }, context);
    expect(repo.git("status", "--porcelain", "-uno")).toBe(before);
    expect(readdirSync(tmpdir()).filter((name) => name.includes(`-${process.pid}-`))).toEqual([]);
    repo.git("reset", "-q", "--hard");
    repo.git("clean", "-qfd");
    const concerns = (evidence.concerns ?? []).map(({ kind, item }) => `${kind} ${item}`);
    return { ...evidence, ...evidence.tests, concerns, said: evidence.concerns?.map(({ note }) => note).join("\n") };
  };
  return { repo, check };
}

export const CLEAN = { failures: [], concerns: [] };
