export { isNamed, lineOfTest } from "./declared-tests.ts";
export { crossInline } from "./inline-tests.ts";
export { readAhead } from "./review.ts";
export { sameProgram } from "./same-program.ts";
export { editedTests, onlyAddsTests, setsSharedState } from "./test-edits.ts";
