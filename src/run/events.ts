// The stored format. docs/run-format.md describes it; format.ts has its version.
import * as z from "zod/mini";
import { frozenConfigSchema, workflowSchema } from "./workflow.ts";

const text = z.string();
const strings = z.array(text);
const time = z.iso.datetime();
// Object ids from a ref reach git's command line, so nothing else may pass for one.
const objectId = text.check(z.regex(/^([0-9a-f]{40}|[0-9a-f]{64})$/));
const maybeId = z.nullable(objectId);

/** What a tree holds at a path; null where it holds nothing. */
const entry = z.nullable(z.object({ mode: text.check(z.regex(/^[0-7]{6}$/)), blob: objectId }));
const pathState = z.object({ path: text, to: entry, base: entry });
const edit = z.object({ path: text, from: entry, to: entry, base: entry });

/** One capture of the worktree, written as the difference from the mark before it. */
const mark = z.object({
  tree: maybeId,
  base: maybeId,
  head: maybeId,
  /** The run's own edits. `from` is the earlier entry, carried onto this base. */
  diff: z.array(edit),
  /** Entries that are not the run's doing: what it started from, and what a moved base changed. */
  carried: z.array(z.extend(pathState, { was: z.optional(text) })),
  /** The tree held edits that another lane answers for, which `diff` leaves out. */
  partial: z.optional(z.literal(true)),
  /** Files moved while the gates ran. */
  moved: z.optional(z.literal(true)),
});

/** An edit that a gate's own command made, at the path with this digest. */
const rewrite = z.object({ digest: text, from: entry, to: entry });

const check = z.object({ item: text, ok: z.boolean(), note: text });

/** What is no failure, but must not reach the trunk without a person having seen it. */
const concern = z.object({ kind: text, item: text, note: text, file: z.optional(text), line: z.optional(z.int()) });

/** Without a note, it stands for the concern whatever its words. */
const acceptedConcern = z.object({ kind: text, item: text, note: z.optional(text) });

/** A changed line that was broken on purpose, and that no test noticed. */
const untestedLine = z.object({ file: text, line: z.int(), note: text });

/** What a cross-check of the tests showed. Each list holds the first names, and `counts` how many there are. */
const testSummary = z.object({
  /** Null where only exit codes could be read. */
  runner: z.nullable(text),
  proved: strings,
  broken: strings,
  already_failing: strings,
  flaky: strings,
  counts: z.object({ passed: z.int(), proved: z.int(), broken: z.int(), already_failing: z.int(), flaky: z.int() }),
  /** The first of them. `statements` says how many there are. */
  untested: z.optional(z.array(untestedLine)),
  /**
   * The changed statements, by what the tests did when each was broken. Absent where none was looked for.
   * `by_old_tests` is how many of those that were noticed, the tests from before the change notice too.
   */
  statements: z.optional(
    z.object({ noticed: z.int(), untested: z.int(), not_tried: z.int(), by_old_tests: z.optional(z.int()) }),
  ),
  /** Whether anything changed but tests, prose, comments and layout. */
  code: z.optional(z.enum(["unchanged", "changed"])),
  /** Changed code that tgp cannot read or break. */
  unjudged: z.optional(z.array(z.object({ file: text, note: text }))),
});

const gateResult = z.object({
  type: text,
  label: text,
  /** Empty for a `manual` gate, and for a command that was not run. */
  checks: z.array(check),
  /** How many further checks were dropped. Failed ones are dropped last. */
  more: z.optional(z.int()),
  hint: z.optional(text),
  log: z.optional(text.check(z.regex(/^[\w.-]+\.log$/))),
  /** Passing tests, for `junit`. */
  count: z.optional(z.int()),
  tests: z.optional(testSummary),
  concerns: z.optional(z.array(concern)),
  /** It was not run again: it had passed on the same tree. */
  reused: z.optional(z.literal(true)),
  /** Its `when` is not true of the change, so it was not run. */
  unneeded: z.optional(z.literal(true)),
  /** What `{{item}}` stands for in its label and hint. */
  item: z.optional(text),
});

const report = z.object({
  result: text,
  outputs: z.record(text, text),
  artifacts: strings,
  changed_files: strings,
  approved: z.optional(z.boolean()),
  blocking: z.optional(strings),
  findings: z.optional(z.array(z.object({ requirement: text, met: z.boolean() }))),
});

/** What a driven agent used on a task since the last such entry. `agent` is its name, or "name:model". */
const spend = z.optional(
  z.object({
    agent: text,
    ms: z.int(),
    tokens_in: z.optional(z.int()),
    tokens_out: z.optional(z.int()),
    cost_usd: z.optional(z.number()),
  }),
);

/** A gate by its place in the workflow. */
const gateRef = z.object({ task: text, index: z.int() });
const actor = z.object({ kind: z.enum(["agent", "person"]), name: text });
const signature = z.optional(z.object({ signer: text, armored: text }));
/** `count` approvals by different people, each of them in `by` where that is set. `paths` are the changed ones that they own. */
const quorum = z.object({ by: z.optional(strings), count: z.int(), paths: z.optional(strings) });
const approvalReason = z.object({
  kind: z.enum(["manual", "protected", "unjudged", "changed", "concern", "change"]),
  text,
});

/** The format that a reader must know. The first event always has it. */
const format = z.optional(z.int());

function event<Type extends string, Shape extends z.core.$ZodLooseShape>(type: Type, shape: Shape) {
  return z.object({ seq: z.int(), type: z.literal(type), id: text, at: time, by: actor, format, ...shape });
}

const evaluation = {
  task: text,
  tree: maybeId,
  results: z.array(gateResult),
  /** For `recheck`: the gate behind each result. */
  gates: z.optional(z.array(gateRef)),
  /** Digests of the paths that a gate's command made. */
  set_aside: z.optional(strings),
  rewrites: z.optional(z.array(rewrite)),
};
const ruling = { task: text, asked: text, tree: maybeId, note: text, signature };

const vouched = { tree: maybeId, base: maybeId, change: z.array(pathState) };

export const eventSchema = z.discriminatedUnion("type", [
  event("run_started", {
    /** The version of tgp that started it. 0.1.0 did not say. */
    release: z.optional(text),
    run_id: text,
    title: text,
    params: z.record(text, text),
    /** The workdir within the repository, "" for its root; null when it lies outside. */
    scope: z.nullable(text),
    worktree: text,
    /** The ref whose merge base with HEAD is the base; null when the base stays where it started. */
    trunk: z.nullable(text.check(z.startsWith("refs/"))),
    mark,
    /** For each path that differed from the base, the finished run that covered it. */
    inherited: z.array(z.object({ path: text, run_id: z.nullable(text) })),
    /** The concerns that people accepted in those runs. */
    accepted_before: z.optional(z.array(acceptedConcern)),
    /** The run that the agent dropped to start this one, where that would have needed an approval. */
    replaces: z.optional(text),
    set_aside: strings,
    /** Digests of the ignore rules from outside the tree. */
    ignore_rules: z.optional(strings),
    /** The config asked for the run to be shared from its start. */
    sync: z.optional(z.literal("auto")),
    /** The branch that `tgp run` made for it. It is worked nowhere else. */
    branch: z.optional(text),
    /** It was started with `--pr`. */
    publish: z.optional(z.literal(true)),
    /** What it was started from. The text is a stranger's. */
    issue: z.optional(z.object({ number: z.optional(z.int()), body: text })),
    config: frozenConfigSchema,
    workflow: workflowSchema,
  }),
  event("stage_opened", { stage: z.int() }),
  event("items_listed", { items: strings }),
  event("item_opened", { number: z.int() }),
  event("recheck_opened", { gates: z.array(gateRef) }),
  event("recheck_cancelled", {}),
  event("worktree_claimed", { worktree: text, set_aside: strings }),
  event("released", {}),
  event("task_leased", { task: text, worker: text, until: time }),
  event("lease_renewed", { task: text, until: time }),
  event("lease_expired", { task: text }),
  event("report_invalid", { task: text, error: text, spend }),
  event("task_reported", { task: text, report, spend }),
  event("gate_passed", { ...evaluation, mark: z.optional(mark) }),
  /** `base` tells the attempt's own edits in `tree` from the trunk's. */
  event("gate_failed", { ...evaluation, base: z.optional(maybeId) }),
  event("awaiting_approval", { task: text, reasons: z.array(approvalReason), quorums: z.optional(z.array(quorum)) }),
  /** One of several that the task needs. The last of them is `approved`. */
  event("approval_given", ruling),
  event("approved", ruling),
  event("rejected", ruling),
  event("task_completed", { task: text }),
  event("task_failed", { task: text, error: text, spend }),
  event("task_skipped", {
    task: text,
    how: z.enum(["agent", "when", "override"]),
    reason: text,
    /** The gates that an override excuses. Without it, all of the task's. */
    gates: z.optional(z.array(gateRef)),
    spend,
    mark: z.optional(mark),
    signature,
  }),
  event("retry", { task: text }),
  event("rework", { task: text, target: text, feedback: text, retried: z.optional(z.literal(true)) }),
  /** `causes` names each conflict, failed check and comment that the feedback is about. A person's note has none. */
  event("handed_back", { task: text, feedback: text, causes: z.optional(strings) }),
  event("pull_request_opened", { number: z.int(), url: text.check(z.regex(/^https?:\/\/\S+$/)) }),
  event("paused", {}),
  event("resumed", {}),
  /** `dropped`: the agent ended it. `empty`: it came to its end with nothing changed. */
  event("aborted", { reason: text, dropped: z.optional(z.literal(true)), empty: z.optional(z.literal(true)) }),
  event("merge_point", vouched),
  event("run_completed", vouched),
]);

export type RunEvent = z.infer<typeof eventSchema>;
export type EventOf<Type extends RunEvent["type"]> = Extract<RunEvent, { type: Type }>;
type Unstamped<Event> = Event extends unknown ? Omit<Event, "seq" | "id" | "at" | "by" | "format"> : never;
export type EventBody = Unstamped<RunEvent>;

export type Entry = z.infer<typeof entry>;
export type PathState = z.infer<typeof pathState>;
export type Edit = z.infer<typeof edit>;
export type Mark = z.infer<typeof mark>;
export type Rewrite = z.infer<typeof rewrite>;
export type Check = z.infer<typeof check>;
export type Concern = z.infer<typeof concern>;
export type AcceptedConcern = z.infer<typeof acceptedConcern>;
export type UntestedLine = z.infer<typeof untestedLine>;
export type TestSummary = z.infer<typeof testSummary>;
export type GateResult = z.infer<typeof gateResult>;
export type GateRef = z.infer<typeof gateRef>;
export type Report = z.infer<typeof report>;
export type Spend = NonNullable<z.infer<typeof spend>>;
export type Quorum = z.infer<typeof quorum>;
export type Actor = z.infer<typeof actor>;
export type Signature = NonNullable<z.infer<typeof signature>>;
export type ApprovalReason = z.infer<typeof approvalReason>;
