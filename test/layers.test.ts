import { join } from "node:path";
import { expect, test } from "vitest";
import { PACKAGE, sandbox } from "./support/sandbox.ts";

test.each([
  ["git/a.ts", 'import { b } from "../run/b.ts";', 0],
  ["git/a.ts", 'import {\n  b,\n} from "../app/b.ts";', 1],
  ["store/a.ts", 'const b = await import("../cli/b.ts");', 1],
  ["app/agent/a.ts", 'import { b } from "../people/b.ts";', 1],
  ["app/people/a.ts", 'import { b } from "../agent/b.ts";', 0],
  ["git/a.ts", 'const b = require("b");', 1],
  ["system/fast/a.ts", 'const b = require("b");', 0],
  ["run/a.ts", 'import { join } from "node:path";', 1],
  ["canvas/a.tsx", 'import type { B } from "../app/b.ts";', 0],
  ["canvas/a.tsx", 'import { b } from "../app/b.ts";', 1],
  ["canvas/a.tsx", 'import { b } from "../run/b.ts";', 0],
])("the import direction: %s with %s exits %i", (file, source, code) => {
  const folder = sandbox()
    .folder("project")
    .write({ [`src/${file}`]: source });
  expect(folder.exec(process.execPath, [join(PACKAGE, ".ci/layers.mjs")]).code).toBe(code);
});
