import type { Runner } from "../runner.ts";
import { read } from "./read.ts";
import wrap from "./wrap.cjs?raw" with { type: "text" };

export const ctest: Runner = {
  name: "ctest",
  files: { "ctest/wrap.cjs": wrap },
  command: /^ctest\b/,
  wraps: { program: "ctest", word: "" },
  read,
};
