import type { Runner } from "../runner.ts";
import hook from "./hook.cjs?raw" with { type: "text" };
import reporter from "./reporter.cjs?raw" with { type: "text" };

export const vitest: Runner = {
  name: "vitest",
  files: { "vitest/hook.cjs": hook, "vitest/reporter.cjs": reporter },
  command: /^vitest\b/,
  faults: /^ERROR: (Coverage for|Uncovered) .*/m,
};
