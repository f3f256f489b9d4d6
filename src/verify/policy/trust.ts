// Whether a run can be trusted: it followed the base's workflow and config, and people really approved it.
import { orError, TgpError } from "../../run/errors.ts";
import { approverName } from "../../run/rules/approvals.ts";
import { quorumsOfOwners, tallyText, unmet } from "../../run/rules/approvers.ts";
import type { RunState } from "../../run/state.ts";
import type { Workflow } from "../../run/workflow.ts";
import { WORKFLOW_PATH } from "../../store/refs.ts";
import { matchGlobs } from "../../system/globs.ts";
import { publicKeyOf, verifySignature } from "../../system/ssh.ts";
import { CONFIG_PATH, type ProjectConfig, SIGNERS_PATH, WORKFLOWS_PATH } from "../../workflow/config-defaults.ts";
import { paramFault } from "../../workflow/params.ts";
import { parseWorkflow } from "../../workflow/parse/workflow.ts";
import { judgesChange } from "../../workflow/read-config.ts";
import { releasedWorkflow } from "../../workflow/released.ts";
import type { ProblemCode } from "../report/report.ts";
import type { RecordedRuling, RunRecord } from "../runs/records.ts";
import { type Policy, type WorkflowFile, workflowsWithId } from "./policy.ts";

export interface Trusted {
  /** The base's workflow of that id. */
  workflow: Workflow;
  /** What a rule may call it. */
  names: string[];
  /** It matches an earlier commit of the trunk, and the base has changed since. */
  outdated: boolean;
}

export interface Distrusted {
  code: ProblemCode;
  /** Follows "Run <id>". */
  reason: string;
}

/** `earlier` gives the policies of the merge base and of the run's own base. */
export function checkTrust(record: RunRecord, policy: Policy, earlier: () => Policy[]): Trusted | Distrusted {
  const { state } = record;
  const match = matchIn(policy, state);
  const old =
    typeof match === "string"
      ? [...earlier(), ...asReleased(record, [policy, ...earlier()])]
          .map((before) => matchBefore(policy, before, state))
          .find(Boolean)
      : undefined;
  const file = typeof match === "string" ? old : match;
  const [current] = workflowsWithId(policy, state.workflow.id);
  if (!file || !current) return { code: "WORKFLOW_UNTRUSTED", reason: String(match) };

  if (record.definition !== file.text && !saySame(record.definition, file.text, state.workflow.id)) {
    return { code: "RUN_CORRUPT", reason: `has a ${WORKFLOW_PATH} that is not the workflow it followed.` };
  }
  const misuse = misuseOf(state);
  if (misuse) return { code: "WORKFLOW_UNTRUSTED", reason: misuse };
  const unsigned = policy.config.approvals === "signed" ? signatureFault(record, policy.signers) : undefined;
  if (unsigned) return { code: "SIGNATURE_INVALID", reason: unsigned };
  return { workflow: old ? current.workflow : state.workflow, names: [state.workflow.id, file.name], outdated: !!old };
}

/** The file that the run followed, or why there is none. */
function matchIn(policy: Policy, { workflow, config, format }: RunState): WorkflowFile | string {
  const place = policy.bundled ? "tgp's bundled workflows" : `the base's ${WORKFLOWS_PATH}`;
  let reason = `followed workflow ${workflow.id}, which is not among ${place}.`;
  for (const candidate of workflowsWithId(policy, workflow.id)) {
    reason = `followed a workflow ${workflow.id} that differs from the one in ${place}.`;
    if (withoutProse(candidate.workflow) !== withoutProse(workflow)) continue;
    const keys = ["commands", "protect", "test_files", "junit"] as const;
    const asksLess =
      format > 2 && judgesChange(workflow) && policy.config.ask_when.some((when) => !config.ask_when?.includes(when));
    const key =
      keys.find((name) => canonical(config[name]) !== canonical(policy.config[name])) ?? (asksLess && "ask_when");
    return key ? `ran with "${key}" other than the base's ${CONFIG_PATH} sets.` : candidate.file;
  }
  const broken = policy.workflows.find(({ name }) => name === workflow.id)?.read();
  return broken instanceof TgpError ? `followed a workflow that is not valid at the base: ${broken.message}` : reason;
}

/** Anyone can branch from an old commit to get its weaker rules. So they count only if tgp was set up then, at this `policy_version`. */
function matchBefore(policy: Policy, earlier: Policy, state: RunState): WorkflowFile | undefined {
  if (
    (earlier.config.policy_version ?? 1) !== (policy.config.policy_version ?? 1) ||
    (policy.hasConfig && !earlier.hasConfig) ||
    (earlier.bundled && !policy.bundled)
  )
    return undefined;
  const match = matchIn(earlier, state);
  return typeof match === "string" ? undefined : match;
}

/** A project with no workflows of its own follows the bundled ones, and those were others when 0.1.0 started the run. */
function asReleased({ state, definition }: RunRecord, policies: Policy[]): Policy[] {
  const name = state.release === undefined ? releasedWorkflow(definition) : undefined;
  if (name === undefined) return [];
  const read = (): Workflow => parseWorkflow(definition, `${name}.yaml`);
  return policies
    .filter(({ bundled, config }) => bundled && (config.policy_version ?? 1) === 1)
    .map((policy) => ({ ...policy, workflows: [{ name, text: definition, read }] }));
}

function saySame(text: string, other: string, id: string): boolean {
  const [first, second] = [text, other].map((one) => orError(() => withoutProse(parseWorkflow(one, `${id}.yaml`))));
  return first === second;
}

/** Params and a workdir are the caller's to choose only as far as the workflow says. */
function misuseOf({ workflow, params, scope }: RunState): string | undefined {
  if (scope !== null && (scope || ".") !== (params.workdir || ".")) return `ran in ${scope}, which is not its workdir.`;
  const unknown = Object.keys(params).find((name) => !Object.hasOwn(workflow.params, name));
  if (unknown !== undefined) return `has a param ${unknown} that its workflow does not declare.`;
  for (const [name, param] of Object.entries(workflow.params)) {
    const value = Object.hasOwn(params, name) ? params[name] : undefined;
    if (value === undefined || (param.required && value.trim() === "")) return `has no value for the param ${name}.`;
    // A workdir is stored in its plainest spelling, which need not be the one that the workflow lists.
    const spellings = name === "workdir" ? [value, `./${value}`, `${value}/`, `./${value}/`] : [value];
    if (spellings.some((spelling) => spelling === (param.default ?? "") || !paramFault(param, spelling))) continue;
    return `has a param that its workflow refuses: ${name} ${paramFault(param, value)}`;
  }
  return undefined;
}

function signatureFault({ rulings }: RunRecord, allowedSigners: string): string | undefined {
  for (const { task, kind, signature, statement } of rulings) {
    const what = `has an ${kind === "approved" ? "approval" : "override"} of task ${task}`;
    if (!signature) return `${what} that is not signed.`;
    if (!verifySignature({ allowedSigners, ...signature, payload: statement() })) {
      return `${what} whose signature is not for this change, or not by a key that the base's ${SIGNERS_PATH} gives to ${signature.signer}.`;
    }
  }
  const twice = approvedTwice(rulings);
  return twice && `has two approvals of task ${twice} that were signed with one key.`;
}

/** A workflow without its prose. Each key is dropped by its place, since a gate's own keys may have the same names. */
function withoutProse({ id, params, settings, stages }: Workflow): string {
  return canonical({
    id,
    settings,
    params: Object.fromEntries(Object.entries(params).map(([name, param]) => [name, { ...param, description: null }])),
    stages: stages.map(({ tasks }) =>
      tasks.map((task) => ({
        ...task,
        title: null,
        description: null,
        done_when: null,
        gates: task.gates.map((gate) => ({
          ...gate,
          label: null,
          hint: null,
          config: gate.type === "manual" ? { ...gate.config, prompt: null } : gate.config,
        })),
      })),
    ),
  });
}

function canonical(value: unknown): string {
  return JSON.stringify(value, (_, part: unknown) =>
    typeof part === "object" && part !== null && !Array.isArray(part)
      ? Object.fromEntries(Object.entries(part).sort(([a], [b]) => (a < b ? -1 : 1)))
      : part,
  );
}

/**
 * Which approvals by the path's owners are missing. The base's config names the owners, whatever the run started with.
 * Where approvals are signed, each key counts as one person. `saw` says whether they approved the final content.
 */
export function ownersLacking(
  config: ProjectConfig,
  path: string,
  rulings: readonly RecordedRuling[],
  saw: (ruling: RecordedRuling) => boolean,
): string | undefined {
  const quorums = quorumsOfOwners(config.owners, [path], matchGlobs);
  if (quorums.length === 0) return undefined;
  const approvals = rulings.filter((ruling) => ruling.kind === "approved" && saw(ruling));
  const people = new Map(
    approvals.map((ruling) => [config.approvals === "signed" ? keyOf(ruling) : ruling, approverName(ruling)]),
  );
  const short = unmet(quorums, [...people.values()]).map((one) => tallyText({ ...one, paths: undefined }));
  return short.length > 0 ? short.join("; and ") : undefined;
}

/** The task that one key approved under two names, as a line of allowed signers with several names lets it. */
function approvedTwice(rulings: readonly RecordedRuling[]): string | undefined {
  const keys = rulings.map((ruling) => `${keyOf(ruling)} ${ruling.statement()}`);
  return rulings.find((_, index) => keys.indexOf(keys[index] ?? "") < index)?.task;
}

function keyOf({ signature }: RecordedRuling): string | undefined {
  return signature && publicKeyOf(signature.armored);
}
