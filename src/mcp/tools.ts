// The tools, made from the command table. Each schema is one flat object, since some clients take nothing else.
import type { Tool as Definition } from "@modelcontextprotocol/server";
import { COMMANDS, type CommandSpec } from "../app/table/commands.ts";
import { currentRun, type Field } from "../app/table/fields.ts";
import { TOOL_WAIT_S } from "../run/views/tool-syntax.ts";

export interface Tool {
  spec: CommandSpec;
  fields: (Field & { name: string })[];
  takesReport: boolean;
  definition: Definition;
}

type Properties = NonNullable<Definition["inputSchema"]["properties"]>;

const string = { type: "string" };
const SCHEMAS = {
  text: string,
  number: { type: "number" },
  flag: { type: "boolean" },
  list: { type: "array", items: string },
  pairs: { type: "object", additionalProperties: string },
} satisfies Record<Field["kind"], object>;

/** On the command line these come in the report file. */
export const VERDICT = {
  approved: { ...SCHEMAS.flag, description: "a review's verdict" },
  blocking: { ...SCHEMAS.list, description: "the problems that bar approval" },
  findings: {
    type: "array",
    items: { type: "object", properties: { requirement: string, met: SCHEMAS.flag }, required: ["requirement", "met"] },
  },
} satisfies Properties;

// Where the command line's help does not fit. The list goes into every conversation, so it is kept short.
const HELP: Partial<Record<string, string>> = {
  run_id: "",
  task_id: "",
  worker: "your id, in a shared run",
  wait: `seconds to wait on gates or a person, at most ${TOOL_WAIT_S}`,
  params: "the workflow's params, by name",
  outputs: "the task's outputs_required, by name",
  artifacts: "paths of the files that you produced",
  changed_files: "paths of all files added, changed or deleted",
};

export const TOOLS: readonly Tool[] = COMMANDS.filter((spec) => spec.tool && !spec.humanOnly).map(toolOf);

function toolOf(spec: CommandSpec): Tool {
  const fields = Object.entries(spec.fields)
    .filter(([, { cliOnly, kind }]) => !cliOnly && kind !== "flag")
    .map(([name, field]) => ({ ...field, name }));
  const takesReport = "report" in spec.fields;
  const properties: Properties = {
    ...Object.fromEntries(fields.map((field) => [field.name, schemaOf(field)])),
    ...(takesReport && VERDICT),
    cwd: { ...string, description: "your worktree" },
  };
  const required = fields.filter(isRequired).map(({ name }) => name);
  // Codex asks before each call unless a tool reads only, or has both of the other hints.
  const annotations = spec.tool === "reads" ? { readOnlyHint: true } : { destructiveHint: false, openWorldHint: false };
  const definition: Definition = {
    name: `tgp_${spec.alias ?? spec.name}`,
    description: `${spec.summary}.`,
    inputSchema: { type: "object", properties, ...(required.length > 0 && { required }) },
    annotations,
  };
  return { spec, fields, takesReport, definition };
}

function schemaOf(field: Tool["fields"][number]): Properties[string] {
  const description = field.cli === currentRun.cli ? field.help : (HELP[field.name] ?? field.help);
  return { ...SCHEMAS[field.kind], ...(description && { description }) };
}

export function isRequired({ cli }: Field): boolean {
  return cli.startsWith("<");
}
