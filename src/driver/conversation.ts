// One agent's conversation about one task. It outlives the driver, in the clone.
import { appendFileSync, mkdirSync, statSync } from "node:fs";
import { dirname } from "node:path";
import { setTimeout as pause } from "node:timers/promises";
import type { Assignment } from "../app/agent/assignment.ts";
import { REPOSITORY_VARIABLES } from "../git/repository.ts";
import { TgpError } from "../run/errors.ts";
import type { Spend } from "../run/events.ts";
import { LIMITS } from "../run/limits.ts";
import { findTask, type RunState } from "../run/state.ts";
import { oneLine, printable } from "../run/text.ts";
import { addUsage, NO_USAGE, type Usage } from "../run/views/spend.ts";
import { standing } from "../run/views/summary.ts";
import { runFolder } from "../store/local.ts";
import { elapsed } from "../system/clock.ts";
import { AGENT_MARKERS, without } from "../system/environment.ts";
import { readDisposable, writeDisposable } from "../system/files.ts";
import { isInside } from "../system/paths.ts";
import type { Agent, Connection, Turn, TurnEnd } from "./agents/agent.ts";
import { loggedOut } from "./agents/registry.ts";
import { costUnknown, keptFailing, withUsageLimit } from "./limits.ts";
import { MOVED, type Monitor, type OrMoved } from "./monitor.ts";
import { permissionsFor } from "./permissions/permissions.ts";
import { GO_ON, type Prompt } from "./prompts.ts";

interface Kept {
  session?: string;
  /** The running totals that the agent last told. */
  totals?: Partial<Usage>;
  /** What has been used since the run last recorded any. */
  unrecorded: Usage;
  /** A reply that has not been judged, and the turn of the task that it is for. */
  reply?: { turn: string; text: string };
}

/** Those of an agent that started tgp, which would pass for the new agent's own. */
const OUTER_VARIABLES = [...AGENT_MARKERS, "CLAUDECODE", "CLAUDE_CODE_SESSION_ID", ...REPOSITORY_VARIABLES];

export class Conversation {
  private kept: Kept;
  private readonly file: string;
  private readonly transcript: Transcript;
  private readonly connection: Connection;
  /** Whether it has had the whole prompt since the task was last opened. */
  private isBriefed = false;

  /** `name` is the task's id, unless the task needs two conversations. */
  constructor(
    private readonly monitor: Monitor,
    name: string,
    private readonly agent: Agent,
  ) {
    const { repo } = monitor.context;
    this.file = runFolder(repo, monitor.id, "conversations", `${encodeURIComponent(`${name} ${agent.label}`)}.json`);
    this.transcript = new Transcript(runFolder(repo, monitor.id, "transcripts", `${encodeURIComponent(name)}.log`));
    this.kept = readDisposable<Kept>(this.file) ?? { unrecorded: NO_USAGE };
    this.connection = agent.protocol.connect(agent);
  }

  get spend(): Spend {
    return { agent: this.agent.label, ...this.kept.unrecorded };
  }

  /** Undefined for an agent that nothing restricts. */
  limitsInWords(assignment: Assignment): string | undefined {
    const { protocol, skip_permissions, allow } = this.agent;
    return skip_permissions ? undefined : protocol.describe?.(permissionsFor(this.monitor.context, assignment, allow));
  }

  /** Gives the agent's reply, trying again after its faults. */
  async ask(assignment: Assignment, prompt: Prompt): Promise<OrMoved<string>> {
    if (this.kept.reply?.turn === assignment.turn) return this.kept.reply.text;
    const { monitor } = this;
    const { limits } = monitor.plan;
    const hasMoved = (state: RunState): boolean =>
      standing(state) !== "work" || findTask(state, assignment.task.task_id)?.turn !== assignment.turn;
    const phase = { task: assignment.task.task_id, agent: this.agent.label };
    const waitUntil = (retry: { cause: string; at: number }) =>
      monitor.during({ ...phase, phase: "retrying", retry }, hasMoved, (signal) =>
        pause(retry.at - Date.now(), undefined, { signal }).catch(() => {}),
      );
    for (let faults = 0, wasCut = false; ; wasCut = true) {
      while (limits.usage.pause && limits.usage.pause.at > Date.now()) {
        if ((await waitUntil(limits.usage.pause)) === MOVED) return MOVED;
      }
      limits.usage.assertNotSpent();
      const { session } = this.kept;
      const before = limits.usage.pause;
      const text = [session && wasCut && GO_ON, session && this.isBriefed ? prompt.news : prompt.whole];
      const end = await monitor.during({ ...phase, phase: "agent" }, hasMoved, (signal) =>
        this.take(assignment, text.filter(Boolean).join("\n\n"), signal),
      );
      if (end === MOVED) return MOVED;
      if (end.how === "replied") {
        limits.usage.lifted(before);
        return end.reply;
      }
      if (end.how === "forgot") {
        monitor.note("plain", `${phase.task}: ${phase.agent} cannot resume its conversation, so a new one begins`);
        this.keep({ session: undefined, totals: undefined });
      }
      if (!("cause" in end)) continue;
      const cause = oneLine(monitor.mask(end.cause), 500);
      const tell = (ms: number): void =>
        monitor.note("bad", `${phase.task}: ${phase.agent} failed, and is tried again in ${ms / 1000} s: ${cause}`);
      if (end.how === "logged_out") limits.usage.stop(loggedOut(this.agent, cause));
      else if (end.how === "limited") {
        const ms = limits.usage.hit(phase.agent, cause, before);
        if (ms !== undefined) tell(ms);
      } else {
        const ms = limits.retryMs[faults++];
        const hint = `This cost no attempt. What it said is in ${this.transcript.file}`;
        if (ms === undefined) throw keptFailing(phase.agent, faults, cause, hint);
        tell(ms);
        if ((await waitUntil({ cause, at: Date.now() + ms })) === MOVED) return MOVED;
      }
    }
  }

  /** The reply has been judged. */
  settle(isSpendRecorded: boolean): void {
    this.keep({ reply: undefined, ...(isSpendRecorded && { unrecorded: NO_USAGE }) });
  }

  async close(): Promise<void> {
    await this.connection.close?.();
  }

  private async take(assignment: Assignment, prompt: string, signal: AbortSignal): Promise<TurnEnd> {
    const { monitor } = this;
    const { limits } = monitor.plan;
    const budgetUsd = limits.cost?.lend();
    const began = elapsed();
    this.transcript.write(
      `\n===== tgp to ${this.agent.label}, ${new Date().toISOString()}\n${monitor.mask(prompt)}\n\n=====`,
    );
    const end = withUsageLimit(await this.connection.take({ ...this.turnFor(assignment), prompt, signal, budgetUsd }));
    const used = { ...addUsage({ ms: Math.round(elapsed() - began) }, end.used ?? {}), ...this.sinceLast(end.totals) };
    const hasReplied = end.how === "replied" && !signal.aborted;
    this.isBriefed = hasReplied || (this.isBriefed && end.how !== "forgot");
    this.keep({
      totals: end.totals ?? this.kept.totals,
      unrecorded: addUsage(this.kept.unrecorded, used),
      reply: hasReplied ? { turn: assignment.turn, text: monitor.mask(end.reply) } : undefined,
    });
    monitor.spent(used);
    limits.cost?.settle(budgetUsd ?? 0, used.cost_usd ?? 0);
    if (limits.cost && hasReplied && used.cost_usd === undefined) throw costUnknown(this.agent.label);
    if (end.how === "out_of_budget" && !(limits.cost && used.cost_usd)) {
      throw limits.cost?.reached() ?? new TgpError("LIMIT_REACHED", "The agent's own budget is spent.", "Raise it.");
    }
    return end;
  }

  private turnFor(assignment: Assignment): Omit<Turn, "prompt" | "signal" | "budgetUsd"> {
    const { monitor } = this;
    const { context } = monitor;
    const { run_id, task, workdir } = assignment;
    // At the root an agent finds the project's settings and instructions.
    const cwd = isInside(context.repo.root, workdir) ? context.repo.root : workdir;
    mkdirSync(cwd, { recursive: true });
    const own = { AI_AGENT: "tgp", TGP_DRIVEN: run_id, TGP_RUN_ID: run_id, TGP_TASK_ID: task.task_id, PWD: cwd };
    return {
      cwd,
      env: { ...without(context.env, OUTER_VARIABLES), ...own },
      session: this.kept.session,
      permissions: permissionsFor(this.monitor.context, assignment, this.agent.allow),
      onSession: (session) => session !== this.kept.session && this.keep({ session }),
      onActivity: (text) => {
        // Past the transcript's limit an agent's flood is only a sign of life, which costs no masking.
        const masked = text && !this.transcript.isFull ? monitor.mask(text) : undefined;
        monitor.agentSaid(masked);
        if (masked) this.transcript.write(masked);
      },
    };
  }

  /** A total that fell has begun anew, as after a kill. */
  private sinceLast(totals: Partial<Usage> = {}): Partial<Usage> {
    const keys = (["tokens_in", "tokens_out", "cost_usd"] as const).filter((key) => totals[key] !== undefined);
    return Object.fromEntries(
      keys.map((key) => {
        const [now = 0, before = 0] = [totals[key], this.kept.totals?.[key]];
        return [key, now >= before ? now - before : now];
      }),
    );
  }

  private keep(change: Partial<Kept>): void {
    this.kept = { ...this.kept, ...change };
    writeDisposable(this.file, JSON.stringify(this.kept));
  }
}

const NOTICE = "[tgp: the transcript is over its limit; the rest is left out]\n";

/** What an agent was told and what it said, up to the limit of a command's log. */
class Transcript {
  private room: number;

  constructor(readonly file: string) {
    this.room = LIMITS.logBytes - NOTICE.length - (statSync(file, { throwIfNoEntry: false })?.size ?? 0);
  }

  get isFull(): boolean {
    return this.room <= 0;
  }

  /** `text` is masked already. */
  write(text: string): void {
    if (this.isFull) return;
    const bytes = Buffer.from(`${printable(text)}\n`).subarray(0, this.room);
    this.room -= bytes.length;
    try {
      mkdirSync(dirname(this.file), { recursive: true });
      appendFileSync(this.file, this.isFull ? Buffer.concat([bytes, Buffer.from(NOTICE)]) : bytes, { mode: 0o600 });
    } catch {
      // The work goes on without its transcript.
    }
  }
}
