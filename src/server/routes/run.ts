// The routes of one run.
import * as z from "zod/mini";
import { status } from "../../app/agent/next.ts";
import type { Caller, Context } from "../../app/call/context.ts";
import { refusalOf } from "../../app/call/failures.ts";
import { personCalling } from "../../app/call/person.ts";
import { abort, pause, resume, retry } from "../../app/people/controls.ts";
import { approvalReview, editDiffs, editsAfterReport, overrideReview, type Review } from "../../app/people/review.ts";
import { approve, override, type Reviewer, reject } from "../../app/people/rulings.ts";
import type { Input } from "../../app/table/commands.ts";
import { driveInBackground, goOn } from "../../driver/background.ts";
import { TgpError } from "../../run/errors.ts";
import { LIMITS } from "../../run/limits.ts";
import type { Envelope } from "../../run/views/envelope.ts";
import type { StoredRun } from "../../store/runs.ts";
import { count, type Exchange, type OnNode, readBody, stream } from "../http/exchange.ts";
import type { Hono } from "../http/hono.ts";
import { statusOf } from "../http/refusals.ts";
import type { History } from "../live/histories.ts";
import type { Live } from "../live/streams.ts";
import { activityOf } from "../views/activity.ts";
import { compare, compareBody, diffOf, openedTask } from "../views/diff.ts";
import { readLog } from "../views/logs.ts";
import { snapshotOf, type Window } from "../views/page-view.ts";

type Given = Input<"skip"> & Input<"approve"> & { asked?: string };
type Control = (caller: Caller, input: Given, reviewer: Reviewer) => Promise<Envelope>;

const RUN = "/api/v1/runs/:id";
const TASK = `${RUN}/tasks/:task`;
const RUN_CONTROLS: Record<string, Control> = { pause, resume, abort };
const TASK_CONTROLS: Record<string, Control> = { approve, reject, retry, skip: override };
/** After these there may be work again, so a run that was driven gets its driver back. */
const GOING_ON: Control[] = [resume, ...Object.values(TASK_CONTROLS)];

const text = z.optional(z.string());
const handOverBody = z.object({ agent: text, note: text });
const controlBody = z.object({ note: text, reason: text, asked: text, gates: z.optional(z.array(z.string())) });

export function addRunRoutes(app: Hono<OnNode>, live: Live): void {
  const { worktrees, histories, lastShown } = live;
  app.get(RUN, async (c) => {
    const { context, history, isPast } = await open(c);
    const window = windowOf(c);
    if (!isPast && !window) lastShown.note(history.state);
    return c.json(snapshotOf(context, history, isPast ? undefined : activityOf(context.repo, history.state), window));
  });
  app.get(`${RUN}/events`, (c) => stream(c, () => live.followRun(c.req.param("id"), windowOf(c), c.env.outgoing)));
  app.get(`${RUN}/agent`, (c) => act(c, status, { worker: c.req.query("worker") }));
  app.get(`${RUN}/timeline`, async (c) => {
    const task = c.req.query("task");
    const events = (await open(c)).history.events.filter(({ task_id }) => task === undefined || task_id === task);
    return c.json({ events: events.slice(-(count(c, "limit") ?? 100)), total: events.length });
  });
  app.get(`${RUN}/diff`, async (c) => {
    const { context, run, isPast } = await open(c);
    const { task, attempt, renames } = c.req.query();
    if (!isPast) lastShown.note(run.state);
    return c.json(
      diffOf(context, run, { task, attempt: attempt !== undefined, renames: renames !== undefined, isPast }),
    );
  });
  app.post(`${RUN}/compare`, async (c) => {
    const { context, run } = await open(c);
    return c.json(compare(context, run.state.id, await readBody(c, compareBody)));
  });
  app.get(`${RUN}/logs/:file`, async (c) => {
    const bytes = Math.min(count(c, "tail") ?? Number.POSITIVE_INFINITY, 2 * LIMITS.logBytes);
    const log = readLog(worktrees.own, (await open(c)).history, c.req.param("file"), bytes);
    if (log.size !== undefined) c.header("Tgp-Log-Size", String(log.size));
    return c.text(log.text);
  });
  app.get(`${TASK}/review`, async (c) => {
    const { context, run, isPast } = await open(c);
    const task = openedTask(run.state, c.req.param("task"));
    if (c.req.query("ruling") === "skip") return c.json(await overrideReview(context, run.state, task, undefined));
    const person = personCalling(context, "review").name;
    return c.json(await approvalReview(context, run, task, { person, isPast }));
  });
  app.get(`${TASK}/unreported`, async (c) => {
    const { context, run } = await open(c);
    const edits = editsAfterReport(context, run.state, openedTask(run.state, c.req.param("task")));
    return c.json({ files: editDiffs(context, run.state, edits) });
  });
  app.post(`${RUN}/agent`, async (c) => {
    const { agent, note } = await readBody(c, handOverBody);
    const { context, run } = await open(c);
    personCalling(context, "start an agent");
    const input = { run_id: run.state.id, agent, note: note?.trim() ? note : undefined };
    const reply = await driveInBackground(worktrees.driverFor(run.state), input);
    live.changed();
    return c.json(reply);
  });
  for (const [name, control] of Object.entries(RUN_CONTROLS)) app.post(`${RUN}/${name}`, (c) => command(c, control));
  for (const [name, control] of Object.entries(TASK_CONTROLS)) app.post(`${TASK}/${name}`, (c) => command(c, control));

  /** The run as the request names it: now, or as of a commit. */
  async function open(c: Exchange): Promise<{ context: Context; history: History; run: StoredRun; isPast: boolean }> {
    const at = c.req.query("at") || count(c, "step");
    const history = await histories.read(c.req.param("id") ?? "", at);
    const { state, commit: tip } = history;
    const context = { ...worktrees.contextOf(state), warnings: [] };
    return { context, history, run: { state, tip }, isPast: at !== undefined };
  }

  async function command(c: Exchange, control: Control): Promise<Response> {
    const { note, reason, ...given } = await readBody(c, controlBody);
    return act(c, control, { ...given, task_id: c.req.param("task"), note: note ?? reason, reason: reason ?? note });
  }

  async function act(c: Exchange, control: Control, input: Partial<Given>): Promise<Response> {
    const { state } = await histories.read(c.req.param("id") ?? "");
    const { task_id = "", worker } = input;
    const asked = input.asked ?? (control === override ? undefined : lastShown.turnOf(state.id, task_id));
    let review: Review | undefined;
    const reply = await control(
      { ...worktrees.callerFor(state), worker },
      { ...input, task_id, asked, run_id: state.id },
      {
        moved(now) {
          review = now;
        },
      },
    );
    live.changed();
    if (reply.error) return c.json({ error: reply.error, review }, statusOf(TgpError.from(reply.error)));
    lastShown.forget(state.id, task_id);
    // The decision stands even if no driver can be started.
    const refusal = GOING_ON.includes(control) && (await goOn(worktrees.driverFor(state), state.id).catch(refusalOf));
    if (!refusal) return c.json(reply);
    const warning = `No agent was started. ${refusal.message} ${refusal.hint}`;
    return c.json({ ...reply, warnings: [...(reply.warnings ?? []), warning] });
  }
}

function windowOf(c: Exchange): Window | undefined {
  const tasks = count(c, "tasks");
  return tasks === undefined ? undefined : { tasks, task: c.req.query("task") };
}
