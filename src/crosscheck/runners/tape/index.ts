import type { Runner } from "../runner.ts";
import hook from "./hook.cjs?raw" with { type: "text" };

export const tape: Runner = {
  name: "tape",
  files: { "tape/hook.cjs": hook },
  command: /^tape\b/,
  resumes: true,
  isSerial: true,
};
