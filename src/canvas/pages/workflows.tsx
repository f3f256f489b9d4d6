// The workflows on offer, and the form that starts one.
import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import type { TemplateList } from "../../app/project/templates.ts";
import type { Envelope } from "../../run/views/envelope.ts";
import type { Param } from "../../run/workflow.ts";
import { get, post, ROUTE } from "../data/api.ts";
import { useLoaded } from "../data/loading.ts";
import { counted } from "../parts/appearance.ts";
import { Refused, Warnings } from "../parts/blocks.tsx";
import { Button, Dialog, Field, NARROW } from "../parts/controls.tsx";
import { Icon } from "../parts/icon.tsx";
import { AgentField, useAgents } from "../review/hand-over.tsx";

type Workflow = TemplateList["templates"][number];

// On a narrow screen it stands above the runs, and would push them out of sight.
const startsOpen = !matchMedia(NARROW).matches;

export function Workflows(): ComponentChildren {
  const { data, problem } = useLoaded("", () => get<TemplateList>("templates"));
  const [chosen, choose] = useState<Workflow>();
  return (
    <details class="workflows" open={startsOpen}>
      <summary class="across muted">
        <Icon name="chevron" />
        <h2 class="label">Start a workflow</h2>
      </summary>
      <Refused problem={problem} />
      <ul class="rows box">
        {data?.templates.map((workflow) => (
          <li key={workflow.name}>
            <Button class="row flat" onClick={() => choose(workflow)}>
              <span class="row-name">
                <strong>{workflow.title}</strong>
                <span class="muted">
                  <code>{workflow.name}</code> · {counted(workflow.tasks, "task")}
                </span>
              </span>
              <Icon name="plus" />
            </Button>
          </li>
        ))}
      </ul>
      <Warnings of={data?.warnings} />
      {chosen && <StartDialog workflow={chosen} onClose={() => choose(undefined)} />}
    </details>
  );
}

function StartDialog({ workflow, onClose }: { workflow: Workflow; onClose: () => void }): ComponentChildren {
  const agents = useAgents();
  const [started, setStarted] = useState<Envelope>();
  const open = async ({ run_id }: Envelope): Promise<void> => location.assign(`${ROUTE.base}/r/${run_id}`);
  async function start(fields: Record<string, string>): Promise<void> {
    // A field left empty takes the workflow's default.
    const given = Object.keys(workflow.params).flatMap((name) =>
      fields[`param:${name}`] ? [[name, fields[`param:${name}`]]] : [],
    );
    const body = { template: workflow.name, title: fields.summary, params: Object.fromEntries(given) };
    const reply = await post<Envelope>("runs", {
      ...body,
      agent: agents.chosen || undefined,
      worktree: "worktree" in fields,
      claim: false,
    });
    if (reply.warnings) setStarted(reply);
    else await open(reply);
  }
  if (started) {
    return (
      <Dialog
        key="started"
        title="The run has started"
        confirm="Open the run"
        dismiss="Close"
        onConfirm={() => open(started)}
        onClose={onClose}
      >
        <Warnings of={started.warnings} />
      </Dialog>
    );
  }
  return (
    <Dialog
      title={workflow.title}
      confirm="Start run"
      lacks={agents.isLoading ? "Looking for agents…" : undefined}
      onConfirm={start}
      onClose={onClose}
    >
      {workflow.description && <p class="muted">{workflow.description}</p>}
      <label>
        Title
        <input name="summary" required pattern=".*\S.*" placeholder="What the agent should do" autocomplete="off" />
      </label>
      {Object.entries(workflow.params).map(([name, param]) => (
        <ParamField key={name} name={name} param={param} />
      ))}
      <AgentField agents={agents} none="None: I will hand it to one" />
      {agents.chosen && (
        <label class="tick">
          <input type="checkbox" name="worktree" />
          On a branch of its own, leaving my checkout alone
        </label>
      )}
    </Dialog>
  );
}

function ParamField({ name, param }: { name: string; param: Param }): ComponentChildren {
  const field = { name: `param:${name}`, required: param.required && !param.default };
  return (
    <Field name={name} optional={!field.required}>
      {param.choices ? (
        <select {...field}>
          <option value="">{param.default ? `${param.default} (default)` : "Choose…"}</option>
          {param.choices.map((choice) => (
            <option key={choice}>{choice}</option>
          ))}
        </select>
      ) : (
        <input {...field} placeholder={param.default} autocomplete="off" />
      )}
      {param.description && <small class="muted">{param.description}</small>}
    </Field>
  );
}
