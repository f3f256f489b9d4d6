import type { Runner } from "../runner.ts";
import hook from "./hook.cjs?raw" with { type: "text" };

export const mocha: Runner = {
  name: "mocha",
  files: { "mocha/hook.cjs": hook },
  command: /^_?mocha\b/,
  resumes: true,
  isSerial: true,
};
