import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { AjvJsonSchemaValidator } from "@modelcontextprotocol/sdk/validation/ajv";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { bundledFolder } from "../../src/workflow/find.ts";
import { parseConfig } from "../../src/workflow/parse/config.ts";
import { parseWorkflow } from "../../src/workflow/parse/workflow.ts";
import { configJsonSchema, workflowJsonSchema } from "../support/json-schemas.ts";
import { PACKAGE } from "../support/sandbox.ts";
import { ACCEPTED_FORMS } from "../support/workflow-forms.ts";

const schemas = { workflow: workflowJsonSchema(), config: configJsonSchema() };
const checker = (schema) => {
  const validate = new AjvJsonSchemaValidator().getValidator(JSON.parse(JSON.stringify(schema)));
  return (text) => validate(parse(text, { merge: true })).errorMessage;
};
const [workflowFault, configFault] = [checker(schemas.workflow), checker(schemas.config)];

const isConfig = (example) => example.startsWith("# .tgp/config.yaml");

function examplesIn(page) {
  const text = readFileSync(join(PACKAGE, "docs", page), "utf8");
  return [...text.matchAll(/^```yaml\n(.*?)^```/gms)].map(([, example]) => example);
}

test.each(Object.keys(schemas))("docs/schemas/%s.schema.json is current (vitest -u writes it)", async (name) => {
  const text = `${JSON.stringify(schemas[name], null, 2)}\n`;
  await expect(text).toMatchFileSnapshot(`../../docs/schemas/${name}.schema.json`);
});

test("the schema and the parser accept every form, bundled workflow and example in the guide", () => {
  const bundled = readdirSync(bundledFolder()).map((name) => readFileSync(join(bundledFolder(), name), "utf8"));
  const examples = examplesIn("workflows.md").filter((text) => !isConfig(text));
  expect(examples).not.toEqual([]);
  for (const text of [...Object.values(ACCEPTED_FORMS), ...bundled, ...examples]) {
    expect(workflowFault(text), text).toBeUndefined();
    parseWorkflow(text, "example.yaml");
  }
});

test.each([
  "title: no tasks",
  "tasks: [{ id: a }]",
  "tasks: [{ gate: manual, titel: a }]",
  "stages: [[{ gate: manul }]]",
  "stages: [{ tasks: [{ gate: file_exists }] }]",
  "tasks: [{ gate: { type: file_exists, path: a, min_byte: 1 } }]",
  "tasks: [{ gate: { gate: command, config: { run: a, shell: bsh } } }]",
  "tasks: [{ gate: { gate: command } }]",
])("the workflow schema refuses %s", (text) => {
  expect(workflowFault(text)).toBeDefined();
});

test("the config schema and the parser agree", () => {
  const accepted = [
    "",
    "commands: { test: true, lint: null }\nprotect:\nhooks:\n",
    ...examplesIn("config.md"),
    ...examplesIn("workflows.md").filter(isConfig),
    ...examplesIn("driver.md"),
  ];
  for (const text of accepted) {
    expect(configFault(text), text).toBeUndefined();
    parseConfig(text, "example.yaml");
  }
  for (const text of ["comands: {}", "hooks: never", "require: [{ path: [a] }]"]) {
    expect(configFault(text), text).toBeDefined();
  }
});
