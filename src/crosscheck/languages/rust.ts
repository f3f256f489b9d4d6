import type { Language } from "./language.ts";

export const rust: Language = {
  sources: /\.rs$/,
  declaresTest: /#\[(\w+::)*(test|rstest)\b/,
  blames: [/^error.*\n\s*--> (\S+\.rs):(\d+)/gm],
  compileError: /error\[E\d/,
  notInstalled:
    /failed to (download|get `|load source)|no matching package named|linker `.*` not found|no such command|toolchain .* is not installed|rustup could not choose/,
  declaresFiles: true,
};
