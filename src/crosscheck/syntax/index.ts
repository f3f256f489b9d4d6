export { lineOfTest } from "./declared-tests.ts";
export { crossInline, inlineTests } from "./inline-tests.ts";
export { sameProgram } from "./same-program.ts";
