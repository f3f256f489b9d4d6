export { lineOfTest } from "./declared-tests.ts";
export { crossInline } from "./inline-tests.ts";
export { parse } from "./parse.ts";
export { sameProgram } from "./same-program.ts";
