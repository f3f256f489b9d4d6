import type { ComponentChildren } from "preact";
import type { HumanGate, HumanTask } from "../../run/views/human-task.ts";
import type { PageView } from "../../server/views/page-view.ts";
import {
  counted,
  GATE_APPEARANCES,
  gateAppearance,
  isMet,
  isOpen,
  nameOf,
  runningFor,
  tallyWords,
  taskAppearance,
} from "../parts/appearance.ts";
import { Dot, Icon } from "../parts/icon.tsx";
import { Since } from "../parts/time.tsx";

interface CardProps {
  view: PageView;
  task: HumanTask;
  selected: boolean;
  /** The Tab key stops here. */
  stop: boolean;
  onSelect: (taskId: string) => void;
}

const MOST_DOTS = 20;

export function Card({ view, task, selected, stop, onSelect }: CardProps): ComponentChildren {
  const appearance = taskAppearance(view, task);
  const gates = task.gates.filter(({ standing }) => standing !== "left_out");
  const count = (wanted: string): number => gates.filter(({ standing }) => standing === wanted).length;
  // A recheck may hold a gate for each item of a list.
  const isPassed = ({ standing }: HumanGate): number => Number(standing === "passed");
  const dotted =
    gates.length > MOST_DOTS ? gates.toSorted((a, b) => isPassed(a) - isPassed(b)).slice(0, MOST_DOTS) : gates;

  return (
    <button
      type="button"
      class={`card ${appearance.tone}`}
      data-task={task.task_id}
      aria-current={selected}
      tabIndex={stop ? 0 : -1}
      onClick={() => onSelect(task.task_id)}
    >
      <span class="card-top">
        <Dot appearance={appearance} />
        <strong class="card-title">{task.title}</strong>
        <span class="card-word">{appearance.word}</span>
      </span>
      <Remark view={view} task={task} />
      <span class="card-foot">
        <span class="gate-dots">
          {dotted.map((gate, index) => {
            const standing = gateAppearance(view, task, gate);
            return <Dot key={index} appearance={standing} label={`${gate.label}: ${standing.word}`} />;
          })}
        </span>
        <span class="card-gates">{gateSummary(gates, count("passed"))}</span>
        {(["stale", "waived"] as const).map(
          (standing) =>
            count(standing) > 0 && (
              <span key={standing} class="tag override">
                {count(standing)} {GATE_APPEARANCES[standing].word.toLowerCase()}
              </span>
            ),
        )}
        {task.attempts > 0 && isOpen(task) && !task.rework?.on_retry && (
          <span class="tag failed">
            {task.attempts}/{task.max_attempts} attempts used
          </span>
        )}
        {task.rework && task.rework.used > 0 && (
          <span class="tag override">
            <Icon name="back" />
            Sent back {task.rework.used}×
          </span>
        )}
        <code class="card-id">
          {task.worker && task.worker !== "agent" && isOpen(task) ? task.worker : task.task_id}
        </code>
      </span>
    </button>
  );
}

function gateSummary(gates: HumanGate[], passed: number): string | undefined {
  if (gates.length === 1) return gates[0]?.label;
  return passed > 0 ? `${passed} of ${gates.length} gates passed` : counted(gates.length, "gate");
}

/** The one line that says most about where the task stands. */
function Remark({ view, task }: { view: PageView; task: HumanTask }): ComponentChildren {
  const running = runningFor(view, task);
  const failed = task.gates.find(({ standing }) => standing === "failed");
  if (running) {
    return (
      <span class="remark">
        <b>Checking:</b> {running.gate} · <Since time={running.since} />
      </span>
    );
  }
  const { skipped, approval, feedback, error, status } = task;
  const unmet = approval?.tallies?.find((tally) => !isMet(tally));
  const remarks: [applies: unknown, lead: string, text: string | undefined][] = [
    [skipped, skipped?.how === "override" ? `By ${nameOf(skipped.by)}:` : "", skipped?.reason],
    [status === "awaiting_approval", "", unmet ? tallyWords(unmet) : approval?.reasons[0]?.text],
    [failed && isOpen(task), "Gate failed:", failed?.label],
    [error, "", error],
    [feedback, "Sent back:", feedback],
    [status === "in_progress", "", task.description],
  ];
  const [, lead, text] = remarks.find(([applies]) => applies) ?? [];
  return text ? (
    <span class="remark">
      {lead && <b>{lead}</b>} {text}
    </span>
  ) : null;
}
