import fc from "fast-check";
import { expect, test } from "vitest";
import { branchNames } from "../../src/driver/branch/start.ts";
import { withUsageLimit } from "../../src/driver/limits.ts";
import { readIssues } from "../../src/driver/list/issues.ts";
import { fenced, markdownParser, visibleMarkdown } from "../../src/driver/list/visible.ts";

const read = async (source) =>
  (await readIssues(source)).map(({ number, title, body }) => [number, title, body].filter(Boolean));

test("a list is lines, Markdown, the JSON of gh, or a folder", async () => {
  expect(await read("[bug] One\n\n# Two\n")).toEqual([["[bug] One"], ["# Two"]]);
  const markdown =
    "# Bugs\r\nSkipped.\r\n\r\n## One ##\r\nText\r\n---\r\n```\r\n## code\r\n```\r\n### Steps\r\n## Two\r\n<!--\r\n## Off\r\n-->";
  expect(await read(markdown)).toEqual([["One", "Text\n---\n```\n## code\n```\n### Steps"], ["Two"]]);
  const json = [
    { number: 7, title: "A <b>\u200b", body: "Text\r\n" },
    { number: 8, title: "B", body: null },
  ];
  expect(await read(JSON.stringify(json))).toEqual([
    [7, "A <b>", "Text"],
    [8, "B"],
  ]);
  expect([await read(JSON.stringify(json[1])), await read("[]\n")]).toEqual([[[8, "B"]], []]);
  const files = ["<!-- a template -->\n# One\n\nText", "Two\nMore", '---\nlabels: x\ntitle: "Three"\n---\nBody', " \n"];
  expect(await read(files.map((text) => ({ name: "a.md", text })))).toEqual([
    ["One", "Text"],
    ["Two", "More"],
    ["Three", "Body"],
  ]);
});

test.each(
  [
    ['[{"title": "cut', "starts as JSON"],
    ['[{"number": 1}]', "Entry 1 of the list needs"],
    ['```json\n[{"title": "One"}]\n```', "other text around it"],
    ["## One\n##  \ntext", "Issue 2 of the list has no title"],
    ["O\0n\0e\0", "not UTF-8"],
    [" \n", "is empty"],
    [`## One\n${"x".repeat(300_000)}`, "over the limit"],
  ].map(([text, why]) => [why, text]),
)("a bad list is refused: %s", async (why, text) => {
  await expect(readIssues(text)).rejects.toThrow(why);
});

test("what a reader of the issue does not see is removed, and code stays as it is", async () => {
  const parse = await markdownParser();
  const tags = [..."HIDDEN"].map((letter) => String.fromCodePoint(0xe0000 + letter.charCodeAt(0))).join("");
  const hiding = [
    "a <!-- HIDDEN --> b",
    "> - <!-- HIDDEN\n>   HIDDEN -->",
    "<!-- HIDDEN, and never closed",
    "[//]: # (HIDDEN)",
    '[a][b]\n\n[b]: https://example.com "HIDDEN"',
    '![HIDDEN](https://example.com/a.png "HIDDEN")',
    '[a](https://example.com "HIDDEN")',
    '<img alt="> HIDDEN" src=x>',
    "```js HIDDEN\na\n```",
    "<?HIDDEN ?>",
    `a${tags}\u202e\u200b\u200d&#xE0048;`,
  ];
  expect(
    hiding.map((text) => visibleMarkdown(text, parse)).filter((text) => /HIDDEN|E0048|[^\n -~]/.test(text)),
  ).toEqual([]);
  const shown =
    "`<!-- a -->` and می\u200cخواهم 👩\u200d💻\n\n```html\n<!-- b --><p id=c>\n```\n\n1. a < b, in Array<string>";
  expect(visibleMarkdown(shown, parse)).toBe(shown);
});

test("no text fails the reader, or closes the block in which it is quoted", async () => {
  const parse = await markdownParser();
  const piece = fc.constantFrom(
    "`",
    "```",
    "\n",
    "<!--",
    "-->",
    "[",
    "](",
    ")",
    "!",
    "> ",
    "- ",
    "a",
    " ",
    "<a ",
    ">",
    "&#9999999;",
    "\t",
  );
  fc.assert(
    fc.property(fc.array(piece, { maxLength: 30 }), (pieces) => {
      const text = visibleMarkdown(pieces.join(""), parse);
      expect(parse(`${fenced(text)}\n`).children.map(({ type }) => type)).toEqual(["code"]);
    }),
    { seed: 1, numRuns: 500 },
  );
});

test("branch names keep titles in any script apart", () => {
  const nameOf = (title, issue?) => branchNames(title, issue, new Set(["tgp/taken"])).next().value;
  expect(["Café: crash", "合計がずれる", "Ошибка в счёте", "हिन्दी", "Taken"].map((title) => nameOf(title))).toEqual(
    ["cafe-crash", "合計がずれる", "ошибка-в-счёте", "हिन्दी", "taken-2"].map((name) => `tgp/${name}`),
  );
  expect(new Set(["🐛", "🔥", "???"].map((title) => nameOf(title))).size).toBe(3);
  expect(nameOf("Crash", 12)).toBe("tgp/12-crash");
});

test("a usage limit is told from a report about one", () => {
  const how = (reply) => withUsageLimit({ how: "replied", reply }).how;
  const notices = ["You've hit your usage limit. Try again at 5pm", "Claude AI usage limit reached|1760000000"];
  const reports = ["Fixed the usage limit reached error.", "The rate limit is now 10."];
  expect([...notices, ...reports].map(how)).toEqual(["limited", "limited", "replied", "replied"]);
});
