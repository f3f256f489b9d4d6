import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import type { Stats } from "../../app/reading/stats.ts";
import type { Block } from "../../run/views/tally.ts";
import { nameOf } from "../parts/appearance.ts";
import { duration } from "../parts/time.tsx";
import { Bar, percent, type Segment, Tile } from "./charts.tsx";

interface Row {
  name: string;
  bar?: Segment[];
  cells: (string | number)[];
}

const FIRST_ROWS = 8;

export const CAUSES: Record<Block["cause"], string> = {
  gates: "Gates failed at every attempt",
  rejected: "A person rejected it too often",
  verdict: "A review by an agent was against it",
  malformed: "The agent's reports were malformed",
  gave_up: "The agent gave up",
};

export function Tables({ stats }: { stats: Stats }): ComponentChildren {
  const { gates, tasks, workflows, agents, people, blocks } = stats;
  const blockRows = blocks.causes.map(
    ({ cause, count }): Row => ({ name: CAUSES[cause], bar: [["failed", count]], cells: [count] }),
  );
  const gateRows = gates
    .filter(({ failed }) => failed > 0)
    .map(
      ({ label, failed, evaluated }): Row => ({
        name: label,
        bar: [["failed", failed]],
        cells: [failed, percent(failed, evaluated)],
      }),
    );
  const taskRows = tasks
    .filter(({ failed_reports, reworks }) => failed_reports + reworks > 0)
    .map(
      (task): Row => ({
        name: `${task.workflow} / ${task.task}`,
        bar: [
          ["failed", task.failed_reports],
          ["running", task.reworks],
        ],
        cells: [task.failed_reports, task.reworks, percent(task.first_try, task.tried)],
      }),
    );
  const timeRows = workflows
    .filter(({ done }) => done > 0)
    .map(
      ({ workflow, done, median_working_ms: working, median_waiting_ms: waiting }): Row => ({
        name: workflow,
        bar: [
          ["working", working],
          ["awaiting", waiting],
        ],
        cells: [done, duration(working), duration(waiting)],
      }),
    );
  const agentRows = agents.map(
    ({ agent, tasks, passed, first_try, ms, cost_usd }): Row => ({
      name: agent,
      cells: [
        tasks,
        percent(passed, tasks),
        percent(first_try, tasks),
        duration(ms),
        cost_usd === undefined ? "–" : `$${cost_usd.toFixed(2)}`,
      ],
    }),
  );
  const personRows = people.map(
    (one): Row => ({ name: nameOf(one.name), cells: [one.approvals, one.rejections, one.overrides, one.concerns] }),
  );
  return (
    <>
      <Tile title="Gates that fail most">
        <Table head={["Gate", "Failed", "Rate"]} rows={gateRows} none="No gate has failed." />
      </Tile>
      <Tile
        title="Tasks redone most"
        legend={[
          ["failed", "failed"],
          ["running", "sent back"],
        ]}
      >
        <Table head={["Task", "Failed", "Sent back", "First try"]} rows={taskRows} none="No task was redone." />
      </Tile>
      <Tile
        title="The median finished run"
        legend={[
          ["working", "working"],
          ["awaiting", "waiting for a person"],
        ]}
      >
        <Table head={["Workflow", "Runs", "Working", "Waiting"]} rows={timeRows} none="No run has finished." />
      </Tile>
      <Tile title="Why runs were blocked">
        <Table head={["Cause", "Times"]} rows={blockRows} none="No run was blocked." />
      </Tile>
      <Tile title="Agents">
        <Table
          head={["Agent", "Tasks", "Passed", "First try", "Time", "Cost"]}
          rows={agentRows}
          none="No agent has reported."
        />
      </Tile>
      <Tile title="People">
        <Table
          head={["Person", "Approved", "Rejected", "Overrode", "Concerns"]}
          rows={personRows}
          none="No person has acted."
        />
      </Tile>
    </>
  );
}

function Table({ head, rows, none }: { head: string[]; rows: Row[]; none: string }): ComponentChildren {
  const [isWhole, setWhole] = useState(false);
  if (rows.length === 0) return <p class="muted">{none}</p>;
  const most = rows.reduce(
    (longest, { bar = [] }) =>
      Math.max(
        longest,
        bar.reduce((sum, [, size]) => sum + size, 0),
      ),
    0,
  );
  return (
    <>
      <table>
        <thead>
          <tr>
            {head.map((name) => (
              <th key={name} scope="col" class="label">
                {name}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {(isWhole ? rows : rows.slice(0, FIRST_ROWS)).map(({ name, bar, cells }, place) => (
            <tr key={place}>
              <th scope="row">
                {name}
                {bar && <Bar segments={bar} most={most} />}
              </th>
              {cells.map((cell, column) => (
                <td key={column}>{cell.toLocaleString("en")}</td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
      {!isWhole && rows.length > FIRST_ROWS && (
        <button type="button" class="more" onClick={() => setWhole(true)}>
          Show all {rows.length}
        </button>
      )}
    </>
  );
}
