import { setFlagsFromString } from "node:v8";

/** V8 would go on to optimise the grammars, which takes longer than all the parsing, and holds up the exit. */
export function withoutWasmOptimiser(): void {
  setFlagsFromString("--no-wasm-tier-up --no-wasm-dynamic-tiering");
  // bin/tgp.js saves V8's code cache on exit, and the next call would reject one that was saved under other flags.
  process.prependListener("exit", () => setFlagsFromString("--wasm-tier-up --wasm-dynamic-tiering"));
}
