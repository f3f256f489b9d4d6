// How every command about a run begins and ends.
import { agentView, type Envelope, type Occasion, type Viewer } from "../run/agent-view.ts";
import type { RunState } from "../run/state.ts";
import { excerptFile, noteAgentCall } from "../store/local.ts";
import { findRun, loadRun, type StoredRun } from "../store/runs.ts";
import { readIfThere } from "../system/files.ts";
import { fillText } from "../workflow/placeholders.ts";
import { canvasUrl } from "./canvas-url.ts";
import { type Caller, type Context, openContext } from "./context.ts";
import { refusalOf } from "./failures.ts";
import { valuesOf, workdirOf } from "./values.ts";
import { currentRun, makeCurrent } from "./worktree-runs.ts";

/** The run after a call, and what the reply adds to it. */
export type Answer = Occasion & { state: RunState };
type Action = (context: Context, run: StoredRun) => Promise<Answer>;

/** Opens the named run, or the worktree's current one. */
export async function openRun(caller: Caller, name: string | undefined): Promise<{ context: Context; run: StoredRun }> {
  const { context, tip } = openContext(caller, name);
  if (name === undefined) return { context, run: await currentRun(context.repo) };
  return { context, run: await (tip ? loadRun(context.repo, name, tip) : findRun(context.repo, name)) };
}

/** Acts on a run and gives the envelope. Once the run is open, a refusal is an envelope too. */
export async function withRun(caller: Caller, name: string | undefined, action: Action): Promise<Envelope> {
  const { context, run } = await openRun(caller, name);
  try {
    return envelope(context, await action(context, run));
  } catch (error) {
    const refusal = refusalOf(error, context.repo);
    const { state } = await loadRun(context.repo, run.state.id).catch(() => run);
    return envelope(context, { state, error: { ...refusal, hint: context.voice.hint(refusal.hint, state.id) } });
  }
}

/** `withRun`, for a call that shows an agent at work on the run. */
export function withAgentRun(caller: Caller, name: string | undefined, action: Action): Promise<Envelope> {
  return withRun(caller, name, async (context, run) => {
    noteAgentCall(context.repo, run.state.id);
    const answer = await action(context, run);
    await makeCurrent(context.repo, answer.state);
    return answer;
  });
}

export function envelope(context: Context, { state, ...occasion }: Answer): Envelope {
  const viewer = viewerOf(context, state);
  return agentView(state, viewer, { ...occasion, warnings: [...new Set(context.warnings)] });
}

export function viewerOf(context: Context, state: RunState): Viewer {
  const values = valuesOf(context, state, state);
  return {
    worker: context.worker,
    voice: context.voice,
    workdir: workdirOf(context, state),
    canvasUrl: canvasUrl(context, state.id),
    fill: (text) => fillText(text, values),
    outputOf: ({ log }) => log && readIfThere(excerptFile(context.repo, state.id, log)),
  };
}
