import type { Runner } from "../runner.ts";
import { read } from "./read.ts";
import wrap from "./wrap.cjs?raw" with { type: "text" };

export const cargo: Runner = {
  name: "cargo",
  files: { "cargo/wrap.cjs": wrap },
  command: /^cargo ([-+]\S+ )*test\b/,
  wraps: { program: "cargo", word: "test" },
  read,
  resumes: true,
};
