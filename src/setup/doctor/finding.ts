import type { Examined } from "./examined.ts";

export interface Finding {
  status: "ok" | "warning" | "fault";
  message: string;
  hint?: string;
}

/** An error that it throws counts as a fault. */
export type Check = (context: Examined) => Finding[] | Promise<Finding[]>;

export function fault(message: string, hint: string): Finding {
  return { status: "fault", message, hint };
}

export function warning(message: string, hint: string): Finding {
  return { status: "warning", message, hint };
}

export function fine(message: string): Finding[] {
  return [{ status: "ok", message }];
}

/** The findings, or if there are none, one that says that all is well. */
export function orFine(findings: (Finding | false | undefined)[], message: string): Finding[] {
  const found = findings.filter((finding) => typeof finding === "object");
  return found.length > 0 ? found : fine(message);
}
