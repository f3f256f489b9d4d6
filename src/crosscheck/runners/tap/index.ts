import type { Runner } from "../runner.ts";
import hook from "./hook.cjs?raw" with { type: "text" };

export const tap: Runner = { name: "tap", files: { "tap/hook.cjs": hook }, command: /^tap( |$)/ };
