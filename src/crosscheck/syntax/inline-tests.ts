// Tests that stand inside a source file: Rust's test items, doctests, and vitest's in-source tests.
import type { InlineSlot, InlineTest } from "./grammar.ts";
import { edited, type TextEdit } from "./node.ts";
import { parse } from "./parse.ts";

/** Most files have none, and need not be parsed. */
const MAY_HAVE_TESTS = /#\[[^\]]*test|(\/\/[/!]|\*).*(```|~~~)|>>>|import\.meta\.vitest/;

/** `code` with the inline tests of `tests` in place of its own. A test of an item that `code` lacks is left out. */
export async function crossInline(path: string, code: string, tests: string): Promise<string> {
  if (!MAY_HAVE_TESTS.test(code) && !MAY_HAVE_TESTS.test(tests)) return code;
  const [own, other] = [await read(path, code), await read(path, tests)];
  const textOf = ({ start, end }: InlineTest, text = tests): string => text.slice(start, end);
  const lines = (text: string): string => text.replace(/^\s*\n/gm, "").trimEnd();
  const held = (text: string, found: InlineTest[]): string =>
    lines(found.map((test) => `${test.key}\n${textOf(test, text)}\n`).join(""));
  const rest = (text: string, found: InlineTest[]): string =>
    lines(
      edited(
        text,
        found.map((test) => ({ ...test, text: "" })),
      ),
    );
  if (held(code, own.tests) === held(tests, other.tests)) return code;
  if (rest(code, own.tests) === rest(tests, other.tests)) return tests;

  const left = [...other.tests];
  const replaced = own.tests.map((test): TextEdit => {
    const index = left.findIndex(({ key }) => key === test.key);
    const [twin] = index === -1 ? [] : left.splice(index, 1);
    return { ...test, text: twin ? textOf(twin) : (test.filler ?? "") };
  });
  const added = left.flatMap((test): TextEdit[] => {
    const place = own.places.find(({ key }) => key === test.place);
    return place ? [{ ...place, text: `${place.before ?? ""}${textOf(test)}${place.after ?? ""}` }] : [];
  });
  return edited(code, [...replaced, ...added]);
}

async function read(path: string, text: string): Promise<{ tests: InlineTest[]; places: InlineSlot[] }> {
  const source = await parse(path, text);
  return source?.grammar.inline?.(source.root) ?? { tests: [], places: [] };
}
