// Runs the base's held commands on the checkout, so that no recorded result has to be believed.

import { join } from "node:path";
import { stored } from "../evaluation/gate-result.ts";
import { withFolders } from "../evaluation/machine-paths.ts";
import { type Place, valuesOf } from "../evaluation/placeholder-values.ts";
import { runStoredGate } from "../evaluation/run-gate.ts";
import type { Evidence } from "../gates/gate.ts";
import { runsCommand } from "../gates/registry.ts";
import { flaggedEdits } from "../git/changes.ts";
import type { Repository } from "../git/repository.ts";
import { statusOf } from "../git/status.ts";
import { TgpError } from "../run/errors.ts";
import type { GateResult } from "../run/events.ts";
import { grouped } from "../run/maps.ts";
import { whenHolds } from "../run/rules/conditions.ts";
import { writtenId } from "../run/rules/fan-out.ts";
import { gateKey } from "../run/rules/staleness.ts";
import { isLeftOut } from "../run/rules/task-gates.ts";
import { findTask, passed, type RunState, type TaskState, unlockedTasks } from "../run/state.ts";
import { wasOverridden } from "../run/steps/advance.ts";
import { counted, listed } from "../run/text.ts";
import type { Gate, Task } from "../run/workflow.ts";
import { matchGlobs } from "../system/globs.ts";
import { masker } from "../system/masking.ts";
import { withTempFolder } from "../system/temp-folder.ts";
import { fillText } from "../workflow/fill/placeholders.ts";
import type { Candidate, Requirements } from "./cover/candidate.ts";
import type { Policy } from "./policy/policy.ts";
import type { Problem, VerifyReport } from "./report/report.ts";
import { approvalLacking, asRerun, changeOfCheckout, concernsRaised, unacceptedAmong } from "./rerun-tests.ts";

export interface RerunRequest {
  /** The forge's test merge of the head, which may stand in for it as the checkout. */
  testMerge?: string;
  signal?: AbortSignal;
  onCommand?: (task: string, label: string, logFile: string) => void;
}

interface Rerun extends Required<Pick<VerifyReport, "rerun" | "problems">> {
  /** What the cross-checks found, less the concerns that a run has on record as accepted. */
  results: Pick<GateResult, "tests" | "concerns">[];
}

/** Refuses a checkout that is not the head. Gives a warning for what else lies in it. */
export function checkCheckout(repo: Repository, head: string, testMerge: string | undefined): string[] {
  // A shallow clone hides a commit's parents from every other command.
  const headers = repo.maybe(["cat-file", "commit", "HEAD"])?.split("\n\n")[0]?.split("\n") ?? [];
  const [at, tree] = repo.maybe(["rev-parse", "HEAD", `${head}^{tree}`])?.split("\n") ?? [];
  if (headers[0] !== `tree ${tree}` && !(at === testMerge && headers.includes(`parent ${head}`))) {
    throw notReady(
      `the checkout is not ${head.slice(0, 12)}`,
      `Check it out: git switch --detach ${head.slice(0, 12)}`,
    );
  }
  const { edited, untracked } = uncommitted(repo);
  if (edited.length > 0) throw notReady(`${listed(edited)} has uncommitted changes`, "Commit or stash them.");
  const flagged = hiddenEdits(repo);
  if (flagged.length > 0) {
    const why = `${listed(flagged)} has uncommitted changes, which skip-worktree or assume-unchanged hides`;
    throw notReady(why, "Verify in a clean checkout: git worktree add --detach <folder>");
  }
  return untracked.length > 0 ? [`The commands ran beside ${counted(untracked.length, "untracked path")}.`] : [];
}

function uncommitted(repo: Repository): ReturnType<typeof statusOf> {
  return statusOf(repo, "--untracked-files=normal", "--ignore-submodules=untracked");
}

function hiddenEdits(repo: Repository): string[] {
  return withTempFolder("index", (folder) => flaggedEdits(repo, folder));
}

export async function rerun(
  place: Place,
  runs: Candidate[],
  { range, policy }: Requirements,
  request: RerunRequest,
): Promise<Rerun> {
  const mask = masker(place.env);
  const outcome: Rerun = { rerun: [], problems: [], results: [] };
  const seen = new Set<string>();
  return withTempFolder("rerun", async (folder) => {
    for (const run of runs) {
      const trust = run.trust();
      if ("code" in trust) continue;
      const state = { ...run.state, workflow: trust.workflow, config: policy.config };
      for (const { task, gate: held } of heldCommands(state, policy)) {
        const values = valuesOf(place, state, state, held);
        const gate = asRerun(held, runs);
        // Gates that would run the same command are run once, unless the command reads which run or task it is for.
        const keys = fillText(JSON.stringify(gate.config), values);
        const ownValues = /TGP_(RESULT|TASK_ID|RUN_ID)/.test(keys) && [run.id, task.id];
        const key = JSON.stringify([gate.type, keys, state.scope, ownValues]);
        if (seen.has(key)) continue;
        seen.add(key);

        const label = fillText(gate.label, values);
        const logFile = join(folder, `${seen.size}.log`);
        request.onCommand?.(task.id, label, logFile);
        const result = withFolders(place, findTask(state, task.id)?.report?.result ?? "");
        const evidence = await runStoredGate(
          place,
          state,
          { gate, owner: task.id },
          {
            logFile,
            change:
              gate.type === "tests" && state.scope !== null
                ? changeOfCheckout(place.repo, range, runs, state.scope, join(folder, "objects"))
                : undefined,
            afresh: true,
            earlierCount: undefined,
            report: { result, outputs: {}, artifacts: [], changed_files: [] },
            signal: request.signal ?? new AbortController().signal,
          },
        );
        const { tests, concerns } = stored({ place, state }, gate, evidence);
        const open = unacceptedAmong(concerns ?? [], runs);
        outcome.results.push({ tests, concerns: open });
        const unaccepted =
          open.length > 0 ? [concernsRaised(run.id, open, evidence.output && mask(evidence.output))] : [];
        unaccepted.push(...approvalLacking(tests, run, runs));
        const rewritten = [...uncommitted(place.repo).edited, ...hiddenEdits(place.repo)];
        outcome.rerun.push({
          run_id: run.id,
          label: mask(label),
          passed: passed(evidence) === true && rewritten.length + unaccepted.length === 0,
        });
        if (!passed(evidence)) outcome.problems.push(failureOf(run.id, label, evidence, mask));
        outcome.problems.push(...unaccepted);
        if (rewritten.length === 0) continue;
        // Any further command would test these bytes, and not the head's.
        outcome.problems.push(rewriteOf(run.id, mask(label), rewritten));
        return outcome;
      }
    }
    return outcome;
  });
}

function failureOf(runId: string, label: string, evidence: Evidence, mask: (text: string) => string): Problem {
  const notes = evidence.checks.filter(({ ok }) => !ok).map(({ item, note }) => `${item}: ${note}`);
  return {
    code: "RERUN_FAILED",
    message: mask(`Gate "${label}" of run ${runId} fails on the checkout (${listed(notes, 3)}).`),
    hint: `Fix the code, or commit a file that it needs, then: tgp recheck ${runId}`,
    run_id: runId,
    output: evidence.output && mask(evidence.output),
  };
}

function rewriteOf(runId: string, label: string, paths: string[]): Problem {
  return {
    code: "RERUN_FAILED",
    message: `Gate "${label}" of run ${runId} rewrote ${listed(paths)} in the checkout, so what is committed is not what it tests.`,
    hint: `Commit what it wrote, then: tgp recheck ${runId}`,
    run_id: runId,
  };
}

function notReady(why: string, hint: string): TgpError {
  return new TgpError("WORKTREE_NOT_READY", `--rerun would not test the change: ${why}.`, hint);
}

/** The commands to run again for a run. `state` has the base's workflow, which may be newer than the run's. */
function heldCommands(state: RunState, policy: Policy): { task: Task; gate: Gate }[] {
  // Without signatures an override is as easily forged as a pass, so it excuses nothing here.
  const overridesCount = policy.config.approvals === "signed";
  if (overridesCount && wasOverridden(state)) return [];
  const isDue = (task: Task, done: TaskState | undefined): boolean => {
    const { how, gates } = done?.skipped ?? {};
    if ((how === "agent" && task.skippable) || (how === "override" && !gates && overridesCount)) return false;
    return !task.when || done?.status === "completed" || whenHolds(state, task.when, matchGlobs);
  };
  const isNeeded = (gate: Gate, done: TaskState | undefined): boolean => {
    if (!gate.hold || !runsCommand(gate) || isLeftOut(gate, state.config)) return false;
    if (overridesCount && done && Object.hasOwn(state.excused, gateKey(state, gate, done))) return false;
    return !gate.when || whenHolds(state, gate.when, matchGlobs);
  };
  return tasksVouchedFor(state)
    .filter(({ task, done }) => isDue(task, done))
    .flatMap(({ task, done }) => task.gates.filter((gate) => isNeeded(gate, done)).map((gate) => ({ task, gate })));
}

/** Each task up to the run's end or its merge point, once for each item, with what the run made of it. */
function tasksVouchedFor(state: RunState): { task: Task; done?: TaskState }[] {
  const byId = grouped(unlockedTasks(state), ({ id }) => writtenId(id));
  return state.workflow.stages
    .slice(0, state.status === "done" ? undefined : state.merged?.stage)
    .flatMap(({ tasks }) => tasks)
    .flatMap((task) => {
      const all = byId.get(task.id) ?? [];
      if (!task.for_each) return { task, done: all[0] };
      return all.flatMap((done) => {
        const gates = task.gates.map((gate) => ({ ...gate, item: done.item?.value }));
        return done.item ? { task: { ...task, id: done.id, gates }, done } : [];
      });
    });
}
