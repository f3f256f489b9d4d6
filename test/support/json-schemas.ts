// Makes the editors' JSON Schemas in docs/schemas from the schemas that the parser uses.
import * as z from "zod/mini";
import { GATES } from "../../src/gates/registry.ts";
import { writtenConfig } from "../../src/workflow/parse/config.ts";
import * as written from "../../src/workflow/parse/written.ts";

const DRAFT = "http://json-schema.org/draft-07/schema#";
const ref = (name) => ({ $ref: `#/definitions/${name}` });
const listOf = (name) => ({ type: "array", items: ref(name) });

const HELP = {
  workflow: {
    id: "Names the workflow and its runs. Default: the file's name.",
    title: "A run's title, unless one is given at the start.",
    description: "What the workflow is for.",
    params: "Values given at the start, each used as {{name}}.",
    stages: "A stage opens when the one before it is complete. Its tasks are parallel lanes.",
    tasks: "In place of stages: one task to a stage.",
  },
  settings: {
    stop_on_fail: "A failed task blocks the run at once. Default: true.",
    max_attempts: "The default for tasks. Default: 3.",
    lease_s: "Seconds for which a worker holds a task. Default: 600.",
    max_report_errors: "Malformed reports in a row that fail a task. Default: 5.",
  },
  param: {
    required: "A run cannot start without a value.",
    default: "May hold placeholders.",
    choices: "The values that it may take.",
    pattern: "A JavaScript regex that the whole value must match.",
  },
  task: {
    id: "Default: s<stage>_<lane>.",
    description: "What the agent must do.",
    done_when: "How the agent knows that it has finished.",
    skippable: "The agent may skip it, with a reason.",
    max_attempts: "Failed reports and rejections before the task fails.",
    outputs: "Keys that the report must give values for.",
    gates: "Checked in this order.",
    gate: "In place of gates: a single one.",
    when: "The task is skipped, on record, unless this is true when its stage opens.",
    agent: 'The agent that does it under tgp run: a name, or "name:model".',
    for_each: "The task opens once for each item of this list, which is {{item}}.",
    auto: "tgp reports it by itself. The agent is asked only if a gate fails.",
    merge: "Once it has passed, the change so far can merge, and the run goes on.",
    rework: "A rejection or a disapproving verdict reopens this task's stage.",
    max_reworks: "How often the work may be sent back. Default: 2.",
    allow: "What the git hooks let through while the task is open.",
  },
  gate: {
    label: "The name that the agent and reviewers see.",
    hint: "Shown to the agent when the gate fails.",
    hold: "Whether it must still be true of the finished work. With globs, it goes stale only when they change.",
    when: "The gate is not needed unless this is true.",
  },
  config: {
    commands: "The project's commands, each used as {{commands.name}}. null leaves the gates that use one out.",
    gates: "Named sets of gates, for a workflow's {use: name} and a rule's gates.",
    require: "Which changes must have passed a run. Default: all.",
    protect: "Globs. A change to these paths needs a person's approval.",
    test_files: "Globs for what counts as a test file.",
    junit: "Globs for the JUnit reports that commands.test writes, for a runner that tgp does not know.",
    trunk: "The main branch. Default: origin's HEAD, else main or master.",
    approvals: "With signed, approvals need an SSH signature by a key in .tgp/allowed_signers.",
    hooks: "With warn, the git hooks print their refusal and let it pass.",
    sync: "With auto, runs are shared through the remote from their start.",
    transport: "With branches, runs are stored on the remote as branches.",
    share_logs: "Store masked command logs in the run's ref.",
    agent: 'The agent that tgp run uses unless told otherwise: a name, or "name:model".',
    agents: "Further agents for tgp run, and settings for claude, codex and gemini.",
  },
};

export function workflowJsonSchema() {
  const common = convert(written.writtenGate, HELP.gate).properties;
  const gates = [...GATES.values()].map(({ name, summary, config }) => {
    const { properties, required = [] } = convert(config);
    return { name: { const: name, description: summary }, keys: { ...properties, ...common }, required };
  });
  const strict = (properties, required) => ({ type: "object", properties, required, additionalProperties: false });
  const named = (key, { name }) => ({ required: [key], properties: { [key]: { const: name.const } } });
  const names = { anyOf: gates.map(({ name }) => name) };
  const conditional = (condition, then, otherwise?) => ({ if: condition, then, else: otherwise });
  const having = (key) => ({ type: "object", required: [key] });

  const workflow = convert(written.writtenWorkflow, HELP.workflow, {
    params: { type: ["object", "null"], additionalProperties: ref("param") },
    settings: { ...convert(written.writtenSettings, HELP.settings), type: ["object", "null"] },
    stages: listOf("stage"),
    tasks: listOf("task"),
  });
  const task = convert(written.writtenTask, HELP.task, { gates: listOf("gate"), gate: { allOf: [ref("gate")] } });
  return {
    $schema: DRAFT,
    title: "tgp workflow",
    ...workflow,
    patternProperties: { "^x-": { description: "Ignored. A place for YAML anchors." } },
    oneOf: [{ required: ["stages"] }, { required: ["tasks"] }],
    definitions: {
      param: { anyOf: [convert(written.writtenParam, HELP.param), { type: ["string", "number", "boolean", "null"] }] },
      stage: conditional(
        { type: "array" },
        { ...listOf("task"), minItems: 1 },
        conditional(having("tasks"), convert(written.writtenStage, {}, { tasks: listOf("task") }), ref("task")),
      ),
      task: { ...task, oneOf: [{ required: ["gates"] }, { required: ["gate"] }] },
      gateName: names,
      gate: conditional(
        { type: "string" },
        { anyOf: gates.filter(({ required }) => required.length === 0).map(({ name }) => name) },
        conditional(
          having("use"),
          convert(written.writtenUse),
          conditional(having("gate"), ref("gateWithConfig"), ref("gateWithType")),
        ),
      ),
      gateWithType: {
        ...having("type"),
        properties: { type: ref("gateName") },
        allOf: gates.map((gate) => {
          const keys = Object.keys(gate.keys).map((key) => [key, ref(`${gate.name.const}/properties/${key}`)]);
          return conditional(named("type", gate), strict({ type: {}, ...Object.fromEntries(keys) }, gate.required));
        }),
      },
      gateWithConfig: {
        ...strict({ gate: ref("gateName"), config: { type: ["object", "null"] }, ...common }, ["gate"]),
        allOf: gates.map((gate) => {
          const required = gate.required.length > 0 ? ["config"] : [];
          return conditional(named("gate", gate), { properties: { config: ref(gate.name.const) }, required });
        }),
      },
      ...Object.fromEntries(
        gates.map(({ name, keys, required }) => {
          const shared = Object.keys(common).map((key) => [key, ref(`gateWithConfig/properties/${key}`)]);
          const config = strict({ ...keys, ...Object.fromEntries(shared) }, required);
          return [name.const, required.length > 0 ? config : { ...config, type: ["object", "null"] }];
        }),
      ),
    },
  };
}

export function configJsonSchema() {
  return {
    $schema: DRAFT,
    title: "tgp project config",
    ...convert(writtenConfig, HELP.config),
    type: ["object", "null"],
  };
}

/** `inner` gives the keys whose forms the parser tells apart by itself. */
function convert(schema, help = {}, inner = {}) {
  const { $schema, ...converted } = z.toJSONSchema(schema, { target: "draft-7", io: "input" });
  const lenient = JSON.parse(JSON.stringify(converted), widen);
  Object.assign(lenient.properties, inner);
  for (const [key, description] of Object.entries(help)) lenient.properties[key].description = description;
  return lenient;
}

/** As the parser does: a number or boolean is text, a number may be in quotes, an optional key may be blank. */
function widen(key, node) {
  if (typeof node !== "object" || node === null || key === "properties" || key === "propertyNames") return node;
  if (node.maximum === Number.MAX_SAFE_INTEGER) delete node.maximum;
  if (node.type === "integer" || node.type === "number") {
    Object.assign(node, { type: [node.type, "string"], pattern: "^\\d+(\\.\\d+)?$" });
  } else if (node.type === "string" && !node.enum && !node.const && !node.pattern?.includes("\\d")) {
    node.type = ["string", "number", "boolean"];
  }
  for (const [name, property] of Object.entries(node.properties ?? {})) {
    if (node.required?.includes(name)) continue;
    property.enum?.push(null);
    property.anyOf?.push({ type: "null" });
    if (property.type) property.type = [property.type, "null"].flat();
  }
  return node;
}
