export { lineOfTest } from "./declared-tests.ts";
export { crossInline, inlineTests } from "./inline-tests.ts";
export { sameCode } from "./shape.ts";
