import { expect, test } from "vitest";
import { notifierFor } from "../../src/system/notifier.ts";

const notice = { kind: "approval", title: `-e "'; $(x)`, body: "a <b> & \\n", url: "http://localhost:1/r/x" };

test("Windows gets a fixed script, and the text in its environment", () => {
  const { args, variables } = notifierFor(notice, "win32");
  expect(args).toEqual(notifierFor({ kind: "", title: "", body: "", url: "" }, "win32").args);
  expect(Object.values(variables)).toEqual([notice.title, notice.body, notice.url]);
});

test("macOS gets the text as operands of a fixed script", () => {
  expect(notifierFor(notice, "darwin").args.slice(-4)).toEqual([
    "end run",
    "tgp",
    notice.title,
    `${notice.body}\n${notice.url}`,
  ]);
});

test("on Linux the body is neither markup nor escapes", () => {
  expect(notifierFor(notice, "linux").args.slice(-3)).toEqual([
    "--",
    notice.title,
    `a &lt;b&gt; &amp; \\\\n\n${notice.url}`,
  ]);
});
