import type { Runner } from "../runner.ts";
import hook from "./hook.cjs?raw" with { type: "text" };

export const ava: Runner = { name: "ava", files: { "ava/hook.cjs": hook }, command: /^ava\b/ };
