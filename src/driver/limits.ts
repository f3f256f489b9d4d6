// The limits of one call of `tgp run`.
import type { Input } from "../app/table/commands.ts";
import { TgpError } from "../run/errors.ts";
import { counted } from "../run/text.ts";
import type { Env } from "../system/environment.ts";
import type { TurnEnd } from "./agents/agent.ts";

export interface DriverLimits {
  /** For each run, without the time that it waits for a person. */
  minutes: number;
  silenceMinutes: number;
  /** The pauses before each further try after an agent's fault. */
  retryMs: number[];
  cost: CostLimit | undefined;
  usage: UsageLimit;
}

const RETRY_S = [10, 60, 300];
// A list is left to work overnight, and a plan's usage limit lifts within five hours.
const LIST_PAUSES_S = [...RETRY_S, ...Array<number>(21).fill(900)];

export function limitsOf(input: Input<"run">, env: Env, isList: boolean): DriverLimits {
  const { max_minutes = 60, max_silence = 20, max_cost, jobs = 1 } = input;
  const given = { "--max-minutes": max_minutes, "--max-silence": max_silence, "--max-cost": max_cost };
  const zero = Object.entries(given).find(([, value]) => value === 0)?.[0];
  if (zero) throw new TgpError("USAGE", `${zero} must be more than 0.`, "For no limit, give a large one.");
  const retryS = env.TGP_RETRY_S?.split(",").filter(Boolean).map(Number) ?? RETRY_S;
  if (!retryS.every((seconds) => seconds >= 0 && seconds <= 86_400)) {
    throw new TgpError("USAGE", "TGP_RETRY_S must list seconds, each a day at most.", `For example: ${RETRY_S}`);
  }
  return {
    minutes: max_minutes,
    silenceMinutes: max_silence,
    retryMs: retryS.map((seconds) => seconds * 1000),
    cost: max_cost === undefined ? undefined : new CostLimit(max_cost, jobs),
    usage: new UsageLimit(
      (isList && env.TGP_RETRY_S === undefined ? LIST_PAUSES_S : retryS).map((seconds) => seconds * 1000),
    ),
  };
}

export function limitReached(what: string, flag: string): TgpError {
  return new TgpError("LIMIT_REACHED", `${what} (${flag}).`, "This cost no attempt.");
}

/** One sum for all the runs. Each turn is lent a share, so that turns under way together cannot each spend the rest. */
export class CostLimit {
  private left: number;

  constructor(
    private readonly most: number,
    private freeJobs: number,
  ) {
    this.left = most;
  }

  assertLeft(): void {
    if (this.left < 1e-4) throw this.reached();
  }

  lend(): number {
    this.assertLeft();
    const share = this.left / this.freeJobs--;
    this.left -= share;
    return share;
  }

  settle(share: number, spent: number): void {
    this.left += share - spent;
    this.freeJobs++;
  }

  reached(): TgpError {
    return limitReached(`The limit of $${this.most} is spent`, "--max-cost");
  }
}

/** An agent's usage limit is its account's, so it pauses every run of the call. */
class UsageLimit {
  /** When the pause ends, in milliseconds since 1970, and what the agent said. */
  pause: { cause: string; at: number } | undefined;
  private hits = 0;
  private spent: TgpError | undefined;

  constructor(private readonly pausesMs: number[]) {}

  /** Parallel turns that hit the limit start only one pause. `before` is the pause as it was when this turn began. */
  hit(agent: string, cause: string, before: UsageLimit["pause"]): number | undefined {
    if (before !== this.pause) return undefined;
    const ms = this.pausesMs[this.hits++];
    this.pause = { cause, at: Date.now() + (ms ?? 0) };
    if (ms === undefined) this.stop(keptFailing(agent, this.hits, cause, "This cost no attempt."));
    return ms;
  }

  lifted(before: UsageLimit["pause"]): void {
    if (before === this.pause) this.hits = 0;
  }

  /** No further turn begins, and no further title. */
  stop(why: TgpError): void {
    this.spent ??= why;
  }

  assertNotSpent(): void {
    if (this.spent) throw this.spent;
  }
}

export function keptFailing(agent: string, times: number, cause: string, hint: string): TgpError {
  return new TgpError("AGENT_UNUSABLE", `Agent ${agent} failed ${counted(times, "time")}: ${cause}`, hint);
}

export function interrupted(): TgpError {
  return new TgpError("INTERRUPTED", "tgp run was interrupted.", "This cost no attempt.");
}

export function costUnknown(agent: string): TgpError {
  const message = `Agent ${agent} does not say what it costs, so --max-cost cannot be kept.`;
  return new TgpError("AGENT_UNUSABLE", message, "Leave it out, and limit the work with --max-minutes.");
}

const IN_A_FAULT =
  /\b429\b|(usage|rate|session|weekly|spending)[ _-]?limit|hit your limit|quota|RESOURCE_EXHAUSTED|credit balance/i;
// Some agents print the notice as their whole reply, and exit 0. Only the start is matched, since a report may mention limits.
const AS_A_REPLY =
  /^\W*(error\W*)?(you(['’]ve| have)? (hit|reached|exceeded) (your|the) [\w -]{0,30}(limit|quota)|(claude (ai )?)?(usage|rate|session|weekly|5-hour) limit (reached|exceeded)|quota exceeded)/i;
const LONGEST_NOTICE = 400;

/** Tells an agent's usage limit from its other faults. No protocol has a sign for it that every agent gives. */
export function withUsageLimit(end: TurnEnd): TurnEnd {
  const { used, totals } = end;
  if (end.how === "faulted" && IN_A_FAULT.test(end.cause)) return { ...end, how: "limited" };
  const isNotice = end.how === "replied" && end.reply.length <= LONGEST_NOTICE && AS_A_REPLY.test(end.reply);
  return isNotice ? { how: "limited", cause: end.reply, used, totals } : end;
}
