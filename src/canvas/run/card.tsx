import type { ComponentChildren } from "preact";
import { tallyText } from "../../run/rules/approvers.ts";
import { shortName } from "../../run/text.ts";
import type { HumanGate, HumanTask } from "../../run/views/human-task.ts";
import type { PageView } from "../../server/views/page-view.ts";
import type { TaskProps } from "../data/source.ts";
import { counted, gateAppearance, isMet, isOpen, runningFor, type Tone, taskAppearance } from "../parts/appearance.ts";
import { Button } from "../parts/controls.tsx";
import { Dot, Icon, type IconName } from "../parts/icon.tsx";
import { Since } from "../parts/time.tsx";

interface CardProps extends TaskProps {
  selected: boolean;
  /** The Tab key stops here. */
  stop: boolean;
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
  const { attempts, max_attempts, rework } = task;
  const tags: [applies: boolean, tone: Tone, words: string, icon?: IconName][] = [
    [count("stale") > 0, "override", `${count("stale")} out of date`],
    [count("waived") > 0, "override", `${count("waived")} overridden later`],
    [attempts > 0 && isOpen(task) && !rework?.on_retry, "failed", `${attempts}/${max_attempts} attempts used`],
    [Boolean(rework?.used), "override", `Sent back ${rework?.used}×`, "back"],
  ];

  return (
    <Button
      class={`card ${appearance.tone}`}
      data-task={task.task_id}
      aria-current={selected}
      tabIndex={stop ? 0 : -1}
      onClick={() => onSelect(task.task_id)}
    >
      <span class="card-top">
        <Dot appearance={appearance} />
        <strong class="card-title">{task.title}</strong>
        <span class="standing">{appearance.word}</span>
      </span>
      <Remark view={view} task={task} />
      <span class="card-foot across note">
        <span class="gate-dots">
          {dotted.map((gate, index) => {
            const standing = gateAppearance(view, task, gate);
            return <Dot key={index} appearance={standing} label={`${gate.label}: ${standing.word}`} />;
          })}
        </span>
        <span class="card-gates clipped">{gateSummary(gates, count("passed"))}</span>
        {tags.map(
          ([applies, tone, words, icon]) =>
            applies && (
              <span key={words} class={`tag ${tone}`}>
                {icon && <Icon name={icon} />}
                {words}
              </span>
            ),
        )}
        <code class="card-id clipped">
          {task.worker && task.worker !== "agent" && isOpen(task) ? task.worker : task.task_id}
        </code>
      </span>
    </Button>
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
  const { skipped, approval, feedback, error, status } = task;
  const unmet = approval?.tallies?.find((tally) => !isMet(tally));
  const remarks: [applies: unknown, lead: string, text: ComponentChildren][] = [
    [running, "Checking:", running && [`${running.gate} · `, <Since key="since" time={running.since} />]],
    [skipped, skipped?.how === "override" ? `By ${shortName(skipped.by)}:` : "", skipped?.reason],
    [status === "awaiting_approval", "", unmet ? tallyText(unmet) : approval?.reasons[0]?.text],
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
