// A ruling in the terminal: it shows the review, and asks where a person is there to answer.

import { createInterface } from "node:readline";
import type { Caller } from "../app/call/context.ts";
import type { Review } from "../app/people/review.ts";
import type { Reviewer } from "../app/people/rulings.ts";
import type { Input } from "../app/table/commands.ts";
import { write } from "../system/fast/output.ts";
import type { Terminal } from "./reply.ts";
import { prettyReview } from "./review.ts";

export function terminalReviewer(
  caller: Caller,
  { yes, all }: Input<"approve">,
  terminal: Terminal,
  verb: "Approve" | "Override" | "Sign off",
): Reviewer {
  const { pretty, style } = terminal;
  // Where stdout is to hold one JSON document, the person reads stderr.
  const screen = pretty ? 1 : 2;
  const show = (review: Review): void => write(screen, `${prettyReview(review, style, all)}\n\n`);
  return {
    async ask(review) {
      show(review);
      if (!caller.interactive || yes) return "accept";
      const question = (text: string) => askLine(caller, terminal, text);
      const mayReject = verb === "Approve";
      const what = /^(approval|signoff)$/.test(review.task.id) ? "this change" : review.task.id;
      const answer = await question(`${verb} ${what}${mayReject ? " (r rejects)" : ""}? [y/N] `);
      const note = mayReject && /^r(eject)?$/i.test(answer ?? "") ? await question("What must change? ") : undefined;
      write(screen, "\n");
      if (note !== undefined) return { reject: note };
      return /^y(es)?$/i.test(answer ?? "") ? "accept" : "leave";
    },
    moved(review) {
      write(screen, `${style.yellow("The change has moved. This is how it stands now:")}\n\n`);
      show(review);
    },
  };
}

/** Undefined after Ctrl-D. The terminal stays in line mode, so Ctrl-C ends the process as it always does. */
export async function askLine({ signal }: Caller, { pretty }: Terminal, question: string): Promise<string | undefined> {
  write(pretty ? 1 : 2, question);
  if (process.stdin.readableEnded) return undefined;
  const reader = createInterface({ input: process.stdin, terminal: false, signal });
  const { value } = await reader[Symbol.asyncIterator]().next();
  reader.close();
  return value?.trim();
}
