// Tells an agent's usage limit from its other faults. No protocol has a sign for it that every agent gives.
import type { TurnEnd } from "./agent.ts";

const IN_A_FAULT =
  /\b429\b|(usage|rate|session|weekly|spending)[ _-]?limit|hit your limit|quota|RESOURCE_EXHAUSTED|credit balance/i;
// Some agents print it as their whole reply, and exit 0. A report on work that is about limits begins otherwise.
const AS_A_REPLY =
  /^\W*(error\W*)?(you(['’]ve| have)? (hit|reached|exceeded) (your|the) [\w -]{0,30}(limit|quota)|(claude (ai )?)?(usage|rate|session|weekly|5-hour) limit (reached|exceeded)|quota exceeded)/i;
const LONGEST_NOTICE = 400;

export function withUsageLimit(end: TurnEnd): TurnEnd {
  const { used, totals } = end;
  if (end.how === "faulted" && IN_A_FAULT.test(end.cause)) return { ...end, how: "limited" };
  const isNotice = end.how === "replied" && end.reply.length <= LONGEST_NOTICE && AS_A_REPLY.test(end.reply);
  return isNotice ? { how: "limited", cause: end.reply, used, totals } : end;
}
