// Giving a run to an agent: one that has stopped, has failed, was never given to one, or has finished and needs a change.
import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import type { RunListItem } from "../../server/live/run-index.ts";
import { ApiError, type ApiProblem, get, post } from "../data/api.ts";
import { forget, readDraft, saveNote, textOf, typedFor, useDraft } from "../data/draft.ts";
import { useLoaded } from "../data/loading.ts";
import { takesNotes } from "../parts/appearance.ts";
import { Refused } from "../parts/blocks.tsx";
import { Dialog, Field } from "../parts/controls.tsx";
import { CommentList } from "./typed.tsx";

interface Agents {
  offered: string[];
  chosen: string;
  choose: (agent: string) => void;
  isLoading: boolean;
  problem?: ApiProblem;
}

/** The choice starts at the config's agent, unless `first` says otherwise. */
export function useAgents(first?: string): Agents {
  const { data, problem } = useLoaded("", () => get<{ agents: string[]; default?: string }>("agents"));
  const [chosen = first ?? data?.default ?? "", choose] = useState<string>();
  return { offered: data?.agents ?? [], chosen, choose, isLoading: !data && !problem, problem };
}

export function AgentField({ agents, none }: { agents: Agents; none: string }): ComponentChildren {
  const { offered, chosen, choose, problem } = agents;
  if (offered.length === 0) return <Refused problem={problem} />;
  return (
    <label>
      Agent
      <select value={chosen} onChange={({ currentTarget }) => choose(currentTarget.value)}>
        <option value="">{none}</option>
        {offered.map((agent) => (
          <option key={agent}>{agent}</option>
        ))}
      </select>
    </label>
  );
}

export function HandOver({ run, onClose }: { run: RunListItem; onClose: () => void }): ComponentChildren {
  const { run_id: runId, title, branch, failed } = run;
  const about = failed?.task ?? "";
  const { note, comments } = useDraft(runId, (draft) => typedFor(draft, about));
  const agents = useAgents("");
  const isChange = takesNotes(run) && !run.stopped;
  async function send(): Promise<void> {
    const typed = typedFor(readDraft(runId), about);
    const path = failed ? `tasks/${encodeURIComponent(failed.task)}/retry` : "agent";
    const body = { note: textOf(typed), agent: agents.chosen || undefined };
    const { warnings } = await post<{ warnings?: string[] }>(`runs/${runId}/${path}`, body);
    forget(runId, about, typed);
    // The list has no other place to say that the retry counted, but started no agent.
    if (failed && warnings) throw new ApiError({ code: "USAGE", message: "It was retried.", hint: warnings.join(" ") });
  }
  return (
    <Dialog
      title={failed ? `Retry “${title}”` : `Hand “${title}” to an agent`}
      confirm={failed ? "Retry" : "Start the agent"}
      lacks={isChange && !textOf({ note, comments }) ? "Say what should change." : undefined}
      onConfirm={send}
      onClose={onClose}
    >
      {failed && <p class="quote">{failed.error}</p>}
      <p class="muted">
        {branch ? (
          <>
            The agent works on the branch <code>{branch}</code>.
          </>
        ) : (
          "The agent edits the files of the checkout in which this run was started."
        )}
      </p>
      <Field name="Note for the agent" optional={!isChange}>
        <textarea rows={3} value={note} onInput={({ currentTarget }) => saveNote(runId, about, currentTarget.value)} />
      </Field>
      <CommentList {...{ runId, comments }} />
      {!failed && <AgentField agents={agents} none="The same as before, or else the default" />}
    </Dialog>
  );
}
