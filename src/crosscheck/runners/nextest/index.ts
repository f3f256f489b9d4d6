import type { Runner } from "../runner.ts";
import { read } from "./read.ts";
import wrap from "./wrap.cjs?raw" with { type: "text" };

export const nextest: Runner = {
  name: "nextest",
  files: { "nextest/wrap.cjs": wrap },
  command: /^cargo ([-+]\S+ )*nextest r/,
  wraps: { program: "cargo", word: "nextest" },
  read,
};
