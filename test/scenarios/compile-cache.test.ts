import { cpSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { PACKAGE, sandbox } from "../support/sandbox.ts";
import { FIX, SLUGS } from "../support/slug-project.ts";

test("writing a compile cache removes those of other builds, and nothing else", () => {
  const box = sandbox();
  // A file in the place of dist/cache sends the cache to TGP_HOME, as for a package that another user installed.
  const installed = box.folder("package").write({ "dist/cache": "" });
  for (const path of ["bin/tgp.js", "dist/tgp.cjs"]) cpSync(join(PACKAGE, path), installed.path(path));
  const cache = box.folder("home/.tgp/cache").write({ "tgp.cjs-0123456789abcdef-next-v20.19.0-x64": "", notes: "" });
  expect(installed.exec(process.execPath, ["bin/tgp.js", "--version"]).code).toBe(0);
  expect(readdirSync(cache.dir).sort()).toEqual(["notes", expect.stringMatching(/^tgp\.cjs-(?!0123456789abcdef)/)]);
});

test("the compile cache of a call that parsed source code serves the next call", () => {
  const box = sandbox();
  const installed = box.folder("package");
  const filter = (path: string) => path !== join(PACKAGE, "dist/cache");
  for (const path of ["bin", "dist"]) cpSync(join(PACKAGE, path), installed.path(path), { recursive: true, filter });
  const repo = box.repo(SLUGS).write(FIX);
  const prove = [installed.path("bin/tgp.js"), "prove", "--command", "true", "--mutants", "0"];
  for (const _ of [1, 2]) repo.exec(process.execPath, prove);
  const caches = readdirSync(installed.path("dist/cache"));
  expect(caches).toContainEqual(expect.stringContaining("tree-sitter"));
  // A cache's last byte counts the calls that added to it, and starts again where V8 rejects it.
  expect(caches.filter((name) => readFileSync(installed.path(`dist/cache/${name}`)).at(-1) !== 2)).toEqual([]);
});
