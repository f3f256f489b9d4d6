import type { Runner } from "../runner.ts";
import { read } from "./read.ts";
import targets from "./targets.cjs?raw" with { type: "text" };
import wrap from "./wrap.cjs?raw" with { type: "text" };

export const cargo: Runner = {
  name: "cargo",
  files: { "cargo/wrap.cjs": wrap, "cargo/targets.cjs": targets },
  command: /^cargo ([-+]\S+ )*test\b/,
  wraps: { program: "cargo", word: "test" },
  read,
  resumes: true,
};
