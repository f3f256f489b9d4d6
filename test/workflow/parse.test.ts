import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { stringify } from "yaml";
import { TgpError } from "../../src/run/errors.ts";
import { workflowSchema } from "../../src/run/workflow.ts";
import { checkWorkflow, parseWorkflow } from "../../src/workflow/parse/workflow.ts";
import { ACCEPTED_FORMS } from "../support/workflow-forms.ts";

const parse = (text) => parseWorkflow(text, "flow.yaml");
const errors = (text) => checkWorkflow(text, "flow.yaml").errors;
const tasksOf = (text) => parse(text).stages.flatMap((stage) => stage.tasks);
const oneTask = (keys) => `tasks:\n  - { gate: manual, ${keys} }\n`;
const oneGate = (gate) => `tasks:\n  - gate: ${gate}\n`;

describe("accepted forms", () => {
  test("the shortest workflow gets every default", () => {
    expect(parse("tasks: [{gate: {type: file_exists, path: a, label: L}}]")).toStrictEqual({
      id: "flow",
      title: "flow",
      description: "",
      params: {},
      settings: { stop_on_fail: true, lease_s: 600, max_report_errors: 5 },
      stages: [
        {
          title: "s1_1",
          tasks: [
            {
              ...{ id: "s1_1", title: "s1_1", description: "", done_when: "", skippable: false, max_attempts: 3 },
              outputs: [],
              gates: [{ type: "file_exists", label: "L", hold: false, config: { path: "a" } }],
              allow: [],
            },
          ],
        },
      ],
    });
  });

  test("stages: in full, as a bare list, as one task", () => {
    const { stages } = parse(ACCEPTED_FORMS.stages);
    expect(stages.map(({ title, tasks }) => [title, ...tasks.map(({ id }) => id)])).toEqual([
      ["Named", "a"],
      ["Stage 2", "s2_1", "s2_2"],
      ["Alone", "s3_1"],
    ]);
  });

  test("the three gate forms are one, whatever the order of their keys", () => {
    const [typed, spec, bare, bareSpec] = tasksOf(ACCEPTED_FORMS.gates)[0].gates;
    expect(JSON.stringify(spec)).toBe(JSON.stringify(typed));
    expect(bareSpec).toStrictEqual(bare);
    expect(typed).toMatchObject({ hint: "h", hold: true, config: { path: "a", min_bytes: 1 } });
  });

  test("numbers and booleans are text where text is expected, as they were typed", () => {
    const { params, stages } = parse(ACCEPTED_FORMS.scalars);
    expect(params).toStrictEqual({
      version: { required: false, default: "1.10" },
      agent: { required: false, default: "007", choices: ["007", "8"] },
      dry: { required: false, default: "false" },
      note: { required: false },
    });
    const [task] = stages[0].tasks;
    expect(task).toMatchObject({ id: "1", title: "2024", description: "", max_attempts: 4 });
    expect(task.when).toEqual({ param: "version", equals: "1.10" });
    expect(task.gates.map((gate) => gate.config)).toEqual([{ run: "true" }, { pattern: "1.50" }]);
  });

  test("anchors and merge keys, kept under an x- key", () => {
    const [first, second] = tasksOf(ACCEPTED_FORMS.anchors).map((task) => task.gates[0]);
    expect(first).toMatchObject({ hold: true, commands: ["test"], config: { run: "{{commands.test}}" } });
    expect(second).toMatchObject({ hold: false, config: { run: "{{commands.test}}", expect_exit: "nonzero" } });
  });

  test("settings, references, rework and the implied commit", () => {
    const [build, review] = tasksOf(ACCEPTED_FORMS.references);
    expect(build).toMatchObject({ max_attempts: 5, allow: ["commit", "push"] });
    expect(build.gates[1].reads_diff).toBe(true);
    expect(review).toMatchObject({ max_attempts: 1, rework: { task: "build", max: 2 } });
    expect(review.when).toEqual({ output: "build.size", equals: "3" });
  });

  test("an approval holds in the last stage only", () => {
    const holds = tasksOf("tasks: [{gate: manual}, {gate: manual}]").map((task) => task.gates[0].hold);
    expect(holds).toEqual([false, true]);
  });

  test.each([
    ["Mon flux été.yml", "Mon-flux-ete"],
    ["a/b/-x..y.YAML", "x-y"],
    ["日本.yaml", "workflow"],
  ])("the file name %s gives an id that is safe in a ref", (file, id) => {
    expect(parseWorkflow(oneTask(""), file).id).toBe(id);
  });

  test.each(Object.entries(ACCEPTED_FORMS))("%s: the result survives storing, a BOM and CRLF", (_, text) => {
    const workflow = parse(text);
    expect(workflowSchema.parse(JSON.parse(JSON.stringify(workflow)))).toStrictEqual(workflow);
    expect(parse(`\uFEFF${text.replaceAll("\n", "\r\n")}`)).toStrictEqual(workflow);
  });
});

describe("problems", () => {
  test("each has its file, line, column and the nearest known name", () => {
    const text = `titel: x
params: { site: a }
stages:
  - id: a
    descripton: x
    outputs: [bytes]
    gates:
      - file_exist
      - { type: file_exists, path: "{{stie}}", min_byte: 1, lable: x }
  - id: b
    title: "{{tasks.a.outputs.byte}}"
    skippable: yes
    gate: { gate: command, config: { run: x, shell: bsh } }
`;
    expect(errors(text)).toMatchInlineSnapshot(`
      [
        "flow.yaml:1:1: Unknown key "titel". Did you mean "title"?",
        "flow.yaml:5:5: Unknown key "descripton". Did you mean "description"?",
        "flow.yaml:8:9: Unknown gate "file_exist". Did you mean "file_exists"?",
        "flow.yaml:9:36: Unknown placeholder "stie". Did you mean "site"?",
        "flow.yaml:9:48: Unknown key "min_byte". Did you mean "min_bytes"?",
        "flow.yaml:9:61: Unknown key "lable". Did you mean "label"?",
        "flow.yaml:11:12: Unknown output "byte". Did you mean "bytes"?",
        "flow.yaml:12:16: "skippable" must be true or false, not "yes".",
        "flow.yaml:13:53: "shell" must be one of node, bash, sh, cmd, powershell, pwsh, default, not "bsh". Did you mean "bash"?",
      ]
    `);
    expect(() => parse(text)).toThrow(
      expect.objectContaining({ code: "TEMPLATE_INVALID", message: errors(text).join("\n") }),
    );
  });

  test.each([
    ["", /1:1: A workflow needs "stages" or "tasks"/],
    ["- a", /The file must be a mapping/],
    ["stages: [[]]", /A stage needs a task/],
    ["stages: [{title: x, taks: []}]", /Did you mean "tasks"/],
    [`${oneTask("")}stages: [{gate: manual}]`, /not both/],
    ["tasks: [{id: a}]", /1:9: Task "a" has no gate/],
    ["tasks: [{id: a, gates: []}]", /has no gate/],
    ["tasks: [do it]", /An entry of "tasks" must be a mapping/],
    [oneTask("gates: [manual]"), /not both/],
    [oneTask("id: Recheck"), /reserved/],
    [oneTask("id: a b"), /"id" must be a name/],
    [oneTask("id: a.b"), /"id" must be a name/],
    [oneTask("id: -rf"), /"id" must be a name/],
    [oneTask("id: __proto__"), /JavaScript reserves/],
    [oneTask("outputs: [constructor]"), /JavaScript reserves/],
    [oneTask("__proto__: {id: a}"), /cannot be a key/],
    [`id: ../x\n${oneTask("")}`, /1:5: "id" must be a name/],
    ["tasks: [{id: a, gate: manual}, {id: a, gate: manual}]", /1:37: .* duplicate/],
    ["tasks: [{id: a, gate: manual}, {id: A, gate: manual}]", /letter case/],
    [oneTask("id: a, id: b"), /"id" is given twice/],
    [oneTask("max_attempts: 0"), /at least 1/],
    [oneTask("max_reworks: 1"), /needs "rework"/],
    [oneTask("allow: [comit]"), /Did you mean "commit"/],
    [oneTask("when: {param: x}"), /"when" must be/],
    [oneTask("when: {param: x, equals: y}"), /Unknown param "x"/],
    [oneTask("when: {changed: [docs/]}"), /write "docs\/\*\*"/],
    [oneTask("when: {changed: ['{{test_files}}']}"), /cannot hold a placeholder/],
    [oneTask("id: a, outputs: [k], when: {output: a.k, equals: y}"), /not in an earlier stage/],
    [oneTask("id: a, title: '{{tasks.a.result}}'"), /not in an earlier stage/],
    ["stages: [[{id: a, gate: manual}, {gate: {type: unchanged_since, task: a}}]]", /not in an earlier stage/],
    ["tasks: [{gate: manual, rework: b}, {id: b, gate: manual}]", /this stage or an earlier one/],
    [oneTask("id: build, rework: biuld"), /Did you mean "build"/],
    [`params: {tmp: x}\n${oneTask("")}`, /built in/],
    [`params: {a: "{{b}}", b: "{{params.a}}"}\n${oneTask("")}`, /cycle/],
    [`params: {workdir: "{{workdir}}/x"}\n${oneTask("")}`, /cycle/],
    [`params: {a: {default: x, choices: [y]}}\n${oneTask("")}`, /The default must be one of y/],
    [`params: {a: {pattern: "("}}\n${oneTask("")}`, /regular expression/],
    [`params: {a: {choices: [fast]}}\n${oneTask("when: {param: a, equals: fats}")}`, /Did you mean "fast"/],
    [oneGate("file_exists"), /"path" is missing/],
    [oneGate("{path: a}"), /A gate must be a name/],
    [oneGate("{type: manual, hold: maybe}"), /true, false or a list of globs/],
    [oneGate("{type: regex_in_file, path: a, pattern: '('}"), /2:\d+: .*pattern/],
    [oneGate("{type: command, run: 'x {{test_files}}'}"), /whole entry/],
    [oneGate("{type: diff_touches, paths: ['a/{{test_files}}']}"), /whole entry/],
    [oneGate("{type: manual, hold: ['/src/**']}"), /must be relative/],
    [oneGate("diff_size"), /needs max_files or max_lines/],
  ])("%j is refused", (text, message) => {
    expect(errors(text).join("\n")).toMatch(message);
  });

  test.each([
    ["tasks:\n  - title: {{workdir}}\n", /2:12: Put quotes around a value that starts with \{\{/],
    ["tasks:\n  - title: {{workdir}}/x\n", /2:\d+: .*Put quotes around a value that starts with \{\{/],
    ["tasks:\n  - title: Step 1: go\n", /holds a colon/],
    ["tasks:\n\t- gate: manual\n", /Indent with spaces/],
    ['title: "\\d+"\n', /single quotes/],
    ["tasks:\n  - gate:\n      type: command\n      run: ! grep x\n", /4:\d+: .*starts with !/],
    ["tasks:\n  - when:\n      changed:\n        - *.md\n", /starts with \*/],
    [`${oneTask("")}---\ntitle: b\n`, /second YAML document/],
    ["```yaml\ntitle: a\n```\n", /Take out the ``` lines/],
    ["id:\u00a0a\ntitle: b\n", /no-break/],
    ["settings:\n\u00a0\u00a0lease_s: 1\n", /2:1: .*no-break/],
    ["<<<<<<< HEAD\nid: a\n=======\nid: b\n>>>>>>> main\n", /merge conflict/],
    [Buffer.from(oneTask(""), "utf16le").toString(), /not UTF-8/],
  ])("a slip in the YAML is named: %j", (text, message) => {
    expect(errors(text)).toEqual([expect.stringMatching(message)]);
  });

  test("a problem in merged keys is shown once, where it was written", () => {
    const text = "x-base: &base\n  gate: manual\n  titel: a\ntasks:\n  - <<: *base\n  - <<: *base\n";
    expect(errors(text)).toEqual(['flow.yaml:3:3: Unknown key "titel". Did you mean "title"?']);
  });

  test("a long list of problems is cut", () => {
    const found = errors(`tasks:\n${"  - gate: nope\n".repeat(50)}`);
    expect(found).toHaveLength(21);
    expect(found.at(-1)).toMatch(/And 30 more/);
  });

  test("control characters in a name do not reach the terminal", () => {
    expect(errors('"\\e[2J": 1')[0]).toContain("\\u001b[2J");
  });
});

describe("size", () => {
  const doubling = Array.from({ length: 30 }, (_, n) => `x-${n + 1}: &a${n + 1} [*a${n}, *a${n}]\n`).join("");

  test.each([
    ["bytes", "#".repeat(9 * 2 ** 20)],
    ["tokens", "-\n".repeat(1_000_001)],
    ["nesting", "[".repeat(100_000)],
    ["aliases", `x-a: &a 1\nx-b: [${"*a, ".repeat(1001)}]`],
    ["aliases that multiply", `x-0: &a0 []\n${doubling}`],
    ["an alias inside itself", "x-a: &a [*a]"],
    ["tasks", `tasks: [${"a, ".repeat(20_001)}]`],
  ])("past the limit on %s", (_, text) => {
    expect(() => parse(text)).toThrow(expect.objectContaining({ code: "LIMIT_EXCEEDED" }));
  });

  test("a flood of syntax errors is one problem", () => {
    expect(errors(`[${"'' ".repeat(20_000)}]`)).toHaveLength(1);
    expect(errors("]".repeat(1_000_000))).toHaveLength(1);
  });

  test("13,000 tasks, each using the one before", () => {
    const task = (n) => `- { id: t${n + 1}, title: "{{tasks.t${n}.result}}", gate: manual }\n`;
    const text = `tasks:\n- { id: t0, gate: manual }\n${Array.from({ length: 12_999 }, (_, n) => task(n)).join("")}`;
    expect(parse(text).stages).toHaveLength(13_000);
  });
});

describe("any input gives a workflow that can be stored, or a typed error", () => {
  function accepts(text) {
    try {
      const workflow = parse(text);
      expect(workflowSchema.parse(JSON.parse(JSON.stringify(workflow)))).toStrictEqual(workflow);
    } catch (error) {
      if (!(error instanceof TgpError)) throw error;
      if (error.code !== "LIMIT_EXCEEDED") expect(error.message).toMatch(/^(flow\.yaml:\d+:\d+: \S.*(\n|$))+$/);
    }
  }

  const forms = Object.values(ACCEPTED_FORMS);
  const words = [...new Set(forms.join(" ").match(/[\w.]+/g)), "__proto__", "constructor", "<<"];

  test("trees made of the format's own words", () => {
    const word = fc.constantFrom(...words);
    const value = fc.anything({
      key: word,
      maxDepth: 3,
      maxKeys: 4,
      values: [word, fc.double(), fc.boolean(), fc.constant(null), word.map((name) => `{{${name}}}`)],
    });
    const gate = fc.tuple(word, fc.dictionary(word, value, { maxKeys: 2 })).map(([type, keys]) => ({ ...keys, type }));
    const task = fc.tuple(gate, fc.dictionary(word, value, { maxKeys: 1 })).map(([gate, keys]) => ({ gate, ...keys }));
    const workflow = fc.oneof(value, fc.record({ params: value, stages: fc.array(fc.oneof(task, value)) }));
    fc.assert(
      fc.property(workflow, (tree) => accepts(stringify(tree))),
      { seed: 1, numRuns: 300 },
    );
  });

  test("good workflows with pieces cut out or typed in", () => {
    const typed = fc.constantFrom("", ...":-[]{},&*!|>'\"#?%@\t\n ~", "{{", "---\n", "!!binary ", "-0", ...words);
    const edits = fc.array(fc.tuple(fc.nat(600), fc.nat(6), typed), { minLength: 1, maxLength: 3 });
    const edit = (text, [at, cut, piece]) =>
      text.slice(0, at % text.length) + piece + text.slice((at % text.length) + cut);
    fc.assert(
      fc.property(fc.constantFrom(...forms), edits, (text, list) => accepts(list.reduce(edit, text))),
      { seed: 1, numRuns: 1000 },
    );
  });
});
