import type { Runner } from "../runner.ts";
import hook from "./hook.cjs?raw" with { type: "text" };

export const nodeTest: Runner = {
  name: "node-test",
  files: { "node-test/hook.cjs": hook },
  command: /^(node|tsx) (.* )?--test\b/,
  resumes: true,
  isSerial: true,
};
