// The workflows on offer, and the form that starts one.
import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import type { TemplateList } from "../../app/project/templates.ts";
import type { Envelope } from "../../run/envelope.ts";
import type { Param } from "../../run/workflow.ts";
import { get, post, ROUTE } from "../data/api.ts";
import { useLoaded } from "../data/loading.ts";
import { counted } from "../parts/appearance.ts";
import { Dialog, Refused } from "../parts/controls.tsx";
import { Icon } from "../parts/icon.tsx";

type Template = TemplateList["templates"][number];

export function Workflows(): ComponentChildren {
  const { data, problem } = useLoaded("", () => get<TemplateList>("templates"));
  const [chosen, choose] = useState<Template>();
  return (
    <section class="workflows" aria-labelledby="workflows">
      <h2 id="workflows" class="label">
        Start a workflow
      </h2>
      <Refused problem={problem} />
      <ul class="rows">
        {data?.templates.map((template) => (
          <li key={template.name}>
            <button type="button" class="row" onClick={() => choose(template)}>
              <span class="row-name">
                <strong>{template.title}</strong>
                <span class="muted">
                  <code>{template.name}</code> · {counted(template.tasks, "task")}
                </span>
              </span>
              <Icon name="plus" />
            </button>
          </li>
        ))}
      </ul>
      {data?.warnings?.map((warning) => (
        <p class="callout awaiting" key={warning}>
          {warning}
        </p>
      ))}
      {chosen && <StartDialog template={chosen} onClose={() => choose(undefined)} />}
    </section>
  );
}

function StartDialog({ template, onClose }: { template: Template; onClose: () => void }): ComponentChildren {
  const offered = useLoaded("", () => get<{ agents: string[] }>("agents")).data?.agents ?? [];
  const [started, setStarted] = useState<Envelope>();
  const open = async ({ run_id }: Envelope): Promise<void> => location.assign(`${ROUTE.base}/r/${run_id}`);
  async function start(fields: Record<string, string>): Promise<void> {
    // A field left empty takes the workflow's default.
    const given = Object.keys(template.params).flatMap((name) =>
      fields[`param:${name}`] ? [[name, fields[`param:${name}`]]] : [],
    );
    const body = { template: template.name, title: fields.summary, params: Object.fromEntries(given) };
    const reply = await post<Envelope>("runs", { ...body, agent: fields.agent || undefined, claim: false });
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
        {started.warnings?.map((warning) => (
          <p class="callout awaiting" key={warning}>
            {warning}
          </p>
        ))}
      </Dialog>
    );
  }
  return (
    <Dialog title={template.title} confirm="Start run" onConfirm={start} onClose={onClose}>
      {template.description && <p class="muted">{template.description}</p>}
      <label>
        Title
        <input name="summary" placeholder="What this run is for" autocomplete="off" />
      </label>
      {Object.entries(template.params).map(([name, param]) => (
        <ParamField key={name} name={name} param={param} />
      ))}
      {offered.length > 0 && (
        <label>
          Agent
          <select name="agent">
            <option value="">None: I will hand it to one</option>
            {offered.map((agent) => (
              <option key={agent}>{agent}</option>
            ))}
          </select>
          <small class="muted">tgp starts the agent in this worktree, and gives it each task.</small>
        </label>
      )}
    </Dialog>
  );
}

function ParamField({ name, param }: { name: string; param: Param }): ComponentChildren {
  const field = { id: `param:${name}`, name: `param:${name}`, required: param.required && !param.default };
  return (
    <label for={field.id}>
      <span>
        {name} {!field.required && <span class="muted">optional</span>}
      </span>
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
    </label>
  );
}
