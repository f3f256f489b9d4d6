import type { Runner } from "../runner.ts";
import hook from "./hook.cjs?raw" with { type: "text" };

export const uvu: Runner = {
  name: "uvu",
  files: { "uvu/hook.cjs": hook },
  command: /^uvu\b/,
  resumes: true,
  isSerial: true,
};
