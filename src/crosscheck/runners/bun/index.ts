import type { Runner } from "../runner.ts";
import { read } from "./read.ts";
import wrap from "./wrap.cjs?raw" with { type: "text" };

export const bun: Runner = {
  name: "bun",
  files: { "bun/wrap.cjs": wrap },
  command: /^bun test\b/,
  wraps: { program: "bun", word: "test" },
  read,
};
