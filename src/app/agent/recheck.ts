import { cancelJobs, liveJob } from "../../evaluation/jobs.ts";
import type { Repository } from "../../git/repository.ts";
import { runChange } from "../../run/change.ts";
import { TgpError } from "../../run/errors.ts";
import { lastMark, RECHECK, type RunState } from "../../run/state.ts";
import type { Envelope } from "../../run/views/envelope.ts";
import type { StoredRun } from "../../store/runs.ts";
import { agentMarker } from "../../system/environment.ts";
import { Contents } from "../../verify/cover/contents.ts";
import { runsNamed } from "../../verify/range.ts";
import { capture, untrackedDigests } from "../../worktree/capture.ts";
import { makeCurrent } from "../../worktree/current-run.ts";
import { branchOfRun, checkedOutBranch } from "../../worktree/run-branch.ts";
import { snapshotStore } from "../../worktree/snapshot-store.ts";
import { applyCommand } from "../call/apply.ts";
import type { Caller, Context } from "../call/context.ts";
import { type Answer, withAgentRun } from "../call/open-run.ts";
import { personCalling } from "../call/person.ts";
import type { Input } from "../table/commands.ts";
import { automaticRecheck, submit } from "./submit.ts";
import { waitFor } from "./waiting.ts";

/** Opens the recheck of a finished run whose files have changed, and evaluates it where it can. */
export function recheck(caller: Caller, input: Input<"recheck">): Promise<Envelope> {
  return withAgentRun(caller, input.run_id, async (context, run) => {
    if (input.cancel) return cancel(context, run);
    const { repo, worker } = context;
    const running = liveJob(repo, run.state.id, RECHECK);
    const joined = running && (await waitFor(context, run.state.id, running, input.wait));
    if (joined) return joined;
    if (run.state.status === "done") assertOnItsBranch(repo, run.state);
    const reopened = await applyCommand(context, run, (state) => ({
      type: "recheck",
      worker,
      untracked: () => untrackedDigests(repo, state),
    }));
    // Now, since the gates may take long or be cut short, and the hooks must see that the run is open.
    await makeCurrent(repo, reopened.state);
    const submission = automaticRecheck(context, reopened.state);
    return submission ? submit(context, reopened, submission, input) : { state: reopened.state };
  });
}

async function cancel(context: Context, run: StoredRun): Promise<Answer> {
  const isPerson = !agentMarker(context.env);
  const actor = isPerson ? personCalling(context, "cancel a recheck") : undefined;
  const { state } = await applyCommand(context, run, { type: "cancel_recheck" }, { actor });
  cancelJobs(context.repo, state.id);
  return { state };
}

export function assertOnItsBranch(repo: Repository, state: RunState): void {
  const branch = checkedOutBranch(repo);
  if (state.scope === null || (branch !== undefined && branch === branchOfRun(repo, state.id))) return;
  const { mark, delta } = capture(repo, state);
  if (mark.tree === lastMark(state).tree) return;
  if (mark.head && runsNamed(repo, mark.base, mark.head).includes(state.id)) return;
  const now = new Map(delta.map((entry) => [entry.path, entry]));
  const objects = snapshotStore(repo, state.id);
  const contents = new Contents(objects, objects);
  for (const edit of runChange(state.marks)) {
    const found = now.get(edit.path);
    if (found && contents.shows(found, edit)) return;
  }
  throw new TgpError(
    "WRONG_WORKTREE",
    `This branch neither names run ${state.id} nor holds its work: it is another branch, or the work has been merged.`,
    "Switch to the run's branch to recheck it. For new work, start a new run.",
  );
}
