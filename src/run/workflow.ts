// A workflow as a run stores it: one form for each thing, defaults filled in, placeholders unexpanded.
import * as z from "zod/mini";

const strings = z.array(z.string());

const whenSchema = z.union([
  /** `from_root`: the globs are the config's, and so are not relative to the workdir. */
  z.object({ changed: strings, from_root: z.optional(z.literal(true)) }),
  z.object({ param: z.string(), equals: z.string() }),
  z.object({ output: z.string(), equals: z.string() }),
  z.object({ task: z.string(), equals: z.string() }),
]);

const forEachSchema = z.union([
  z.object({ files: strings }),
  z.object({ param: z.string() }),
  z.object({ output: z.string() }),
]);

const gateSchema = z.object({
  type: z.string(),
  label: z.string(),
  hint: z.optional(z.string()),
  /** Whether the gate must still be true of the finished work; with globs, only while those paths change. */
  hold: z.union([z.boolean(), strings]),
  /** The gate's own keys, as written. */
  config: z.record(z.string(), z.unknown()),
  /** The `{{commands.x}}` that it uses. If the config sets one to null, the gate is left out. */
  commands: z.optional(strings),
  /** Set when its answer depends on where its stage began. */
  reads_diff: z.optional(z.literal(true)),
  when: z.optional(whenSchema),
});

const taskSchema = z.object({
  id: z.string(),
  title: z.string(),
  description: z.string(),
  done_when: z.string(),
  skippable: z.boolean(),
  max_attempts: z.int(),
  outputs: strings,
  gates: z.array(gateSchema),
  when: z.optional(whenSchema),
  /** Who does it under `tgp run`: a name, or "name:model". */
  agent: z.optional(z.string()),
  for_each: z.optional(forEachSchema),
  /** tgp reports it, and an agent is asked only if a gate fails. */
  auto: z.optional(z.literal(true)),
  /** Once its stage has passed, the change so far can merge. */
  merge: z.optional(z.literal(true)),
  rework: z.optional(z.object({ task: z.string(), max: z.int() })),
  /** Holds "commit" also where a gate implies it. */
  allow: z.array(z.enum(["commit", "push"])),
});

const paramSchema = z.object({
  required: z.boolean(),
  default: z.optional(z.string()),
  description: z.optional(z.string()),
  choices: z.optional(strings),
  pattern: z.optional(z.string()),
});

export const workflowSchema = z.object({
  id: z.string(),
  title: z.string(),
  description: z.string(),
  params: z.record(z.string(), paramSchema),
  settings: z.object({
    stop_on_fail: z.boolean(),
    lease_s: z.number(),
    max_report_errors: z.int(),
    judge_change: z.optional(z.boolean()),
  }),
  stages: z.array(z.object({ title: z.string(), tasks: z.array(taskSchema).check(z.minLength(1)) })),
});

/** Protected paths that `count` of these people must approve. */
const ownersSchema = z.object({ paths: strings, owners: strings, count: z.optional(z.int()) });

export const askWhenSchema = z.array(z.enum(["new_behaviour", "untested", "unreadable"]));

/** The parts of the project config that gates use. */
export const frozenConfigSchema = z.object({
  commands: z.record(z.string(), z.nullable(z.string())),
  protect: strings,
  owners: z.optional(z.array(ownersSchema)),
  test_files: strings,
  junit: z.optional(strings),
  share_logs: z.boolean(),
  /** What in a change needs a person. Absent where the workflow does not judge its change. */
  ask_when: z.optional(askWhenSchema),
});

/** What `{{item}}` stands for. It is set in an item's own task, gates and results, and never in a workflow. */
export interface OfItem {
  item?: string;
}

export type Gate = z.infer<typeof gateSchema> & OfItem;
export type ForEach = z.infer<typeof forEachSchema>;
export type When = z.infer<typeof whenSchema>;
export type Task = z.infer<typeof taskSchema> & OfItem;
export type Param = z.infer<typeof paramSchema>;
export type Workflow = z.infer<typeof workflowSchema>;
export type AskWhen = z.infer<typeof askWhenSchema>[number];
export type Owners = z.infer<typeof ownersSchema>;
export type FrozenConfig = z.infer<typeof frozenConfigSchema>;
