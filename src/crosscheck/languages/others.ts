import type { Language } from "./language.ts";

export const others: Language = {
  sources: /\.(rb|php|cs|swift|exs?|c|cc|cpp|h|hpp|sh|bats|lua|pl|t)$/,
  declaresTest: /\b(RUN_TEST|TEST(_F|_P|_CASE)?)\(|^\s*(def test_|it ["']|@test |(public )?function test)/m,
  blames: [/^(\S+\.(?:c|cc|cpp|h|hpp)):(\d+):\d+: (?:fatal )?error/gm, /^\s*(?:from )?(\S+\.rb):(\d+):in /gm],
  missingModule: /cannot load such file/,
  compileError: /undefined reference/,
  notInstalled:
    /: (command )?not found$|is not recognized as an internal|\bError 127\b|Could not find gem|Run `bundle install`|No CMAKE_\w+_COMPILER/m,
};
