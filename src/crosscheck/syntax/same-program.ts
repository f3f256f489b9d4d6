import { namesIn } from "./bound-names.ts";
import { riskyNameChanges } from "./names.ts";
import { parse } from "./parse.ts";
import { changedStatements, type Statement, statementsOf } from "./statements.ts";

/** Whether two versions of a file differ only in comments, formatting and types. False where tgp cannot tell. */
export async function sameProgram(path: string, a: string, b: string): Promise<boolean> {
  const [first, second] = [await parse(path, a), await parse(path, b)];
  if (!first || !second || first.errors.length + second.errors.length > 0) return a === b;
  const [old, current] = [statementsOf(first), statementsOf(second)];
  const inOrder = (statements: Statement[]): string => statements.map(({ head }) => head).join("\n");
  return (
    inOrder(old) === inOrder(current) &&
    changedStatements(old, current).length === 0 &&
    namesIn(second).exports.every((name) => namesIn(first).exports.includes(name)) &&
    riskyNameChanges([first], [second], () => [a]).length === 0
  );
}
