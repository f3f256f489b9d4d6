import * as z from "zod/mini";
import { agentChoiceSchema } from "./agent-config.ts";

/** Safe in a ref, a file name, a shell word and a placeholder. */
export const nameSchema = z.string().check(
  z.regex(/^\w[\w-]{0,99}$/, "must be a name of up to 100 ASCII letters, digits, _ and -, with no - first"),
  z.refine((name) => !(name in Object.prototype), "is a name that JavaScript reserves. Choose another"),
);

/** A run's id starts with it. */
const workflowIdSchema = z
  .string()
  .check(
    z.regex(/^(?!.*\.\.)\w[\w.-]{0,99}$/, "must be a name of up to 100 ASCII letters, digits, _, - and single dots"),
  );

/** What is wrong with a glob that would silently match no path of the repository. */
function globFault(glob: string): string | undefined {
  const body = glob.replace(/^!/, "");
  if (body.trim() === "") return "must not be empty";
  if (body.endsWith("/")) return `must match files: for all of a folder, write "${glob}**"`;
  if (body.startsWith("/")) return 'must be relative: leave out the first "/"';
  if (/\\[\w*.]/.test(body)) return 'must have "/" between folders, on Windows too';
  return undefined;
}

export const globSchema = z.string().check(
  z.refine((glob) => globFault(glob) === undefined, { error: ({ input }) => globFault(String(input)) }),
  z.refine((glob) => !glob.includes("{{"), "cannot hold a placeholder"),
);

const text = z.optional(z.string());
const flag = z.optional(z.boolean());
const list = z.array(z.unknown());
const count = z.optional(z.int().check(z.minimum(1)));
const globs = z.array(globSchema).check(z.minLength(1));

const YEAR_S = 365 * 24 * 3600;

export const writtenSettings = z.strictObject({
  stop_on_fail: flag,
  max_attempts: count,
  lease_s: z.optional(z.number().check(z.positive(), z.maximum(YEAR_S))),
  max_report_errors: count,
  judge_change: flag,
});

export const writtenWorkflow = z.strictObject({
  id: z.optional(workflowIdSchema),
  title: text,
  description: text,
  params: z.optional(z.record(z.string(), z.unknown())),
  settings: z.optional(writtenSettings),
  stages: z.optional(list),
  tasks: z.optional(list),
});

export const writtenParam = z.strictObject({
  required: flag,
  default: text,
  description: text,
  choices: z.optional(z.array(z.string()).check(z.minLength(1))),
  pattern: text,
});

export const writtenStage = z.strictObject({ title: text, tasks: list.check(z.minLength(1)) });

export const writtenWhen = z.strictObject({
  changed: z.optional(globs),
  param: text,
  output: text,
  task: text,
  equals: text,
});

export const writtenForEach = z.union(
  [
    z.string(),
    z.strictObject({ files: z.optional(z.union([z.string(), z.array(z.string())])), param: text, output: text }),
  ],
  "must be {files: glob}, {param: name} or {output: task.key}",
);

export const writtenTask = z.strictObject({
  id: z.optional(nameSchema),
  title: text,
  description: text,
  done_when: text,
  skippable: flag,
  max_attempts: count,
  outputs: z.optional(z.array(nameSchema)),
  gates: z.optional(list),
  gate: z.optional(z.unknown()),
  when: z.optional(writtenWhen),
  agent: z.optional(agentChoiceSchema),
  for_each: z.optional(writtenForEach),
  auto: flag,
  merge: flag,
  rework: text,
  max_reworks: z.optional(z.int().check(z.minimum(0))),
  allow: z.optional(z.array(z.enum(["commit", "push"]))),
});

/** The keys that every gate takes. */
export const writtenGate = z.object({
  label: text,
  hint: text,
  hold: z.optional(z.union([z.boolean(), globs], "must be true, false or a list of globs")),
  when: z.optional(writtenWhen),
});

export const writtenUse = z.strictObject({ use: nameSchema, when: z.optional(writtenWhen) });

export const writtenGateSpec = z.strictObject({
  gate: z.string(),
  config: z.optional(z.record(z.string(), z.unknown())),
  ...writtenGate.shape,
});
