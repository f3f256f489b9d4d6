import type { Language } from "./language.ts";

export const java: Language = {
  sources: /\.(java|kt|scala|groovy)$/,
  declaresTest: /^(?![\s\S]*\babstract class\b)[\s\S]*@(Parameterized)?Test\b/,
  blames: [/^\[ERROR\] (\S+\.java):\[(\d+)/gm, /^\s*(\S+\.java):(\d+): error/gm, /^e: (?:file:\/\/)?(\S+\.kt):(\d+)/gm],
  compileError: /cannot find symbol/,
  notInstalled: /could not be resolved|Could not resolve (all|dependencies|host)|JAVA_HOME|No compiler is provided/,
};
