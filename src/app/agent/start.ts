import { isAbsolute, resolve } from "node:path";
import { machineFolders, withoutFolders } from "../../evaluation/machine-paths.ts";
import { type Facts, valuesOf } from "../../evaluation/placeholder-values.ts";
import { assertShareable, masked, storable } from "../../evaluation/redact.ts";
import { assertGitIsRecent, localFolder } from "../../git/repository.ts";
import { awaitOrError, TgpError } from "../../run/errors.ts";
import type { Actor } from "../../run/events.ts";
import { assertWithin } from "../../run/limits.ts";
import { markAt, type RunState } from "../../run/state.ts";
import { decideStart } from "../../run/steps/decide.ts";
import { oneLine } from "../../run/text.ts";
import type { Envelope } from "../../run/views/envelope.ts";
import { assertWritable, noteAgentCall, worktreeRuns } from "../../store/local.ts";
import { WORKFLOW_PATH } from "../../store/refs.ts";
import { createRun, loadRun, type StoredRun, type Update } from "../../store/runs.ts";
import { likelyCurrentRun, noteUnshared } from "../../store/shortcuts.ts";
import { VERSION } from "../../system/build.ts";
import { randomId } from "../../system/fast/ids.ts";
import { isInside, realPath, routeFrom } from "../../system/paths.ts";
import type { ProjectConfig } from "../../workflow/config-defaults.ts";
import { fillText } from "../../workflow/fill/placeholders.ts";
import { findWorkflow } from "../../workflow/find.ts";
import { withGateSets } from "../../workflow/gate-sets.ts";
import { paramFault, resolveParams } from "../../workflow/params.ts";
import { freezeConfig, readConfig } from "../../workflow/read-config.ts";
import { makeCurrent } from "../../worktree/current-run.ts";
import { applyCommand, inputsFor } from "../call/apply.ts";
import { type Caller, type Context, openContext } from "../call/context.ts";
import { assertNotDrivenAgent, envelope } from "../call/open-run.ts";
import type { Input } from "../table/commands.ts";
import { afterAutomatic } from "./automatic.ts";
import { adviceOnEarlierEdits, isFalseStart } from "./earlier-edits.ts";
import { startingPoint } from "./starting-point.ts";

export async function start(caller: Caller, input: Input<"start">): Promise<Envelope> {
  const likely = likelyCurrentRun(caller.cwd);
  const { context, tip } = openContext(caller, likely);
  const [lastId] = worktreeRuns(context.repo) ?? [];
  const last = lastId ? await readableRun(context, lastId, lastId === likely ? tip : undefined) : undefined;
  const falseStart = input.base !== undefined && last && isFalseStart(last.state) ? last : undefined;
  const { title = falseStart?.state.title } = input;
  const isSame = falseStart?.state.workflow.id === input.template;
  const params = isSame ? { ...givenParams(falseStart?.state), ...input.params } : input.params;
  const { state } = await startRun(context, { ...input, title, params }, { before: last?.state });
  if (falseStart) {
    const drop = { type: "drop", worker: context.worker, reason: `Started again as ${state.id}.` } as const;
    await awaitOrError(applyCommand(context, falseStart, drop));
  }
  noteAgentCall(context.repo, state.id);
  const reply = envelope(context, await afterAutomatic(context, state));
  if (state.uncovered.length === 0 || reply.state !== "work") return reply;
  const advice = adviceOnEarlierEdits(context, state, input.template);
  return advice ? { ...reply, instruction: `${advice} Then: ${reply.instruction}` } : reply;
}

async function readableRun({ repo }: Context, id: string, tip: string | undefined): Promise<StoredRun | undefined> {
  const run = await awaitOrError(loadRun(repo, id, tip));
  return run instanceof TgpError ? undefined : run;
}

function givenParams(state: RunState | undefined): Record<string, string> {
  const given = Object.entries(state?.params ?? {}).filter(
    ([name, value]) => value !== (state?.workflow.params[name]?.default ?? ""),
  );
  return Object.fromEntries(given);
}

/** The run that the agent gave up for this one, where a person would have had to approve its work. */
function replaced(before: RunState | undefined, head: string | null, takesEdits: boolean): string | undefined {
  if (!before || markAt(before.marks, 0).head !== head) return undefined;
  if (before.status === "open" ? !takesEdits : before.status === "done" || before.has_person) return undefined;
  const gates = before.workflow.stages.flatMap(({ tasks }) => tasks).flatMap((task) => (task.when ? [] : task.gates));
  return gates.some(({ type }) => type === "manual") ? before.id : before.replaces;
}

interface StartOptions {
  actor?: Actor;
  /** With false, the first tasks are left for whoever calls `next`. */
  claim?: boolean;
  /** With false, it does not become the worktree's current run. */
  current?: boolean;
  /** The worktree's current run until now. */
  before?: RunState;
  /** In place of the worktree's config. */
  config?: ProjectConfig;
  /** What follows the workflow's name in the run's id, in place of a random word. */
  id?: string;
  driven?: Pick<RunState, "branch" | "publish" | "issue">;
}

export async function startRun(context: Context, input: Input<"start">, options: StartOptions = {}): Promise<Update> {
  const { actor, claim = true, current = true, driven } = options;
  assertNotDrivenAgent(context);
  const { repo, env, cwd } = context;
  const cache = localFolder(repo, "parsed");
  const { file, source, workflow: written } = await findWorkflow(input.template, { cwd, repo, env, cache });
  assertShareable(context, file, source);
  const project = options.config ?? (await readConfig(repo, cache)).config;
  const workflow = withGateSets(written, project);
  const config = freezeConfig(project, workflow);
  const params = resolveParams(workflow, withoutSecrets(context, input.params ?? {}));
  assertWithin("textBytes", Buffer.byteLength(input.title ?? ""), "The title", "Shorten it.");
  assertGitIsRecent(repo);
  assertWritable(repo);

  const id = newRunId(workflow.id, options.id);
  const run = portable(
    context,
    placed(context, { id, workflow, config, params, scope: "" }, input.params?.workdir !== undefined),
  );
  const point = await startingPoint(context, run, project.trunk, input.base);
  const title = oneLine(storable(context, input.title ?? "")) || fillTitle(workflow.title, run);
  const inputs = inputsFor(context, actor);
  const facts = { run_id: id, title, params: run.params, scope: run.scope, worktree: inputs.worktree };
  const sync = project.sync === "auto" ? project.sync : undefined;
  const replaces = config.ask_when && replaced(options.before, point.mark.head, input.base !== undefined);
  const events = decideStart(
    { type: "run_started", release: VERSION, ...facts, ...point, replaces, sync, ...driven, config, workflow },
    claim ? context.worker : undefined,
    inputs,
  );
  const created = await createRun(repo, { events, files: { [WORKFLOW_PATH]: source } });
  // The random id was taken.
  if (!created) return startRun(context, input, { ...options, id: undefined });
  const advice = adviceOnEarlierEdits(context, created.state, input.template);
  if (advice) context.warnings.push(advice);
  if (current) await makeCurrent(repo, created.state);
  if (sync) await (await import("../call/sharing.ts")).shareFromStart(context, created);
  else noteUnshared(repo, id);
  return created;
}

function newRunId(workflowId: string, word = randomId(6)): string {
  const stem = workflowId.replace(/[^\w-]+/g, "-").replace(/^-+/, "");
  return `${stem.slice(0, 60) || "run"}-${word}`;
}

function withoutSecrets(context: Context, given: Record<string, string>): Record<string, string> {
  const mask = (value: string): string => masked(context, value);
  const entries = Object.entries(given).map(([name, value]) => {
    assertWithin("outputBytes", Buffer.byteLength(value), `The param ${name}`, "Put it in a file, and pass the path.");
    if (mask(value) !== value) {
      context.warnings.push(
        `The param ${name} holds a secret, which was masked. A gate should read secrets from its environment.`,
      );
    }
    return [name, mask(value)];
  });
  return Object.fromEntries(entries);
}

/** Stores a param without this machine's folders, unless verify would then find it against the workflow's own rule. */
function portable(context: Context, run: Facts): Facts {
  const params = Object.entries(run.params).map(([name, value]) => {
    const param = run.workflow.params[name];
    const stored = value === param?.default ? value : withoutFolders(value, machineFolders(context));
    return [name, stored !== value && param && paramFault(param, stored) ? value : stored];
  });
  return { ...run, params: Object.fromEntries(params) };
}

/** A stored title takes the params that are plain text, and no path of this machine. */
function fillTitle(title: string, { id, params }: Facts): string {
  const text = (name: string): string | undefined => {
    if (name === "run_id") return id;
    const param = name.replace(/^params\./, "");
    return Object.hasOwn(params, param) ? params[param] : undefined;
  };
  return oneLine(fillText(title, { text, commands: {}, testFiles: [] }));
}

/** Settles where the workdir is. Inside the worktree it is stored relative to the root, so that any clone finds it. */
function placed(context: Context, run: Facts, isGiven: boolean): Facts {
  const written = run.params.workdir;
  if (!written) return run;
  const expanded = fillText(written, valuesOf(context, run));
  const { root } = context.repo;
  const folder = realPath(resolve(isGiven ? context.cwd : root, expanded));
  const route = routeFrom(root, folder);
  if (route.split("/").includes(".git")) {
    throw new TgpError(
      "BAD_PARAM",
      "The workdir lies in a git folder.",
      "Choose a folder in the worktree, or outside the repository.",
    );
  }
  if (isInside(root, folder)) {
    return { ...run, params: { ...run.params, workdir: route }, scope: route === "." ? "" : route };
  }
  return { ...run, params: { ...run.params, workdir: isAbsolute(expanded) ? written : route }, scope: null };
}
