import type { Runner } from "../runner.ts";
import hook from "./hook.cjs?raw" with { type: "text" };
import reporter from "./reporter.cjs?raw" with { type: "text" };

export const jest: Runner = {
  name: "jest",
  files: { "jest/hook.cjs": hook, "jest/reporter.cjs": reporter },
  command: /^jest\b/,
  faults: /^Jest: .*coverage.*/im,
  isSerial: true,
};
