import { expect, test } from "vitest";
import { resolveParams } from "../../src/workflow/params.ts";
import { parseWorkflow } from "../../src/workflow/parse/workflow.ts";

const workflow = parseWorkflow(
  `
params:
  site: { required: true, description: Site to crawl }
  out: "{{tmp}}/{{site}}"
  speed: { choices: [fast, slow] }
  ticket: { pattern: 'T-\\d+|none' }
tasks: [{ gate: manual }]
`,
  "crawl.yaml",
);

test("defaults stay unexpanded, and an optional param is empty", () => {
  expect(resolveParams(workflow, { site: "a", ticket: "T-1" })).toEqual({
    site: "a",
    out: "{{tmp}}/{{site}}",
    speed: "",
    ticket: "T-1",
  });
});

test.each([
  [{}, "PARAM_REQUIRED", /site \(Site to crawl\)/],
  [{ site: " " }, "PARAM_REQUIRED", /site/],
  [{ stie: "a" }, "UNKNOWN_PARAM", /Did you mean "site"/],
  [{ site: "a", constructor: "a" }, "UNKNOWN_PARAM", /no param "constructor"/],
  [{ site: "a", speed: "Fast" }, "BAD_PARAM", /one of fast, slow/],
  [{ site: "a", ticket: "T-1; rm x" }, "BAD_PARAM", /as a whole/],
  [{ site: "a", ticket: "T-1\nnone" }, "BAD_PARAM", /as a whole/],
])("%j is refused with %s", (given, code, said) => {
  expect(() => resolveParams(workflow, given)).toThrow(
    expect.toSatisfy((error) => error.code === code && said.test(`${error.message} ${error.hint}`)),
  );
});

test("a value past the limit is refused", () => {
  expect(() => resolveParams(workflow, { site: "a".repeat(70_000) })).toThrow(/over the limit/);
});
