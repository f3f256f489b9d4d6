// Verify's problems, as the pre-push hook tells them.
import { COMMANDS } from "../app/table.ts";
import { oneLine } from "../run/text.ts";
import type { Problem } from "../verify/report.ts";

const MOST = 10;

/** Problems with the same mend stand together, above it. */
export function problemLines(branch: string, problems: readonly Problem[], byAgent: boolean): string[] {
  const groups = [...new Set(problems.map(({ hint }) => hint))].slice(0, MOST).flatMap((hint) => {
    const messages = problems.filter((problem) => problem.hint === hint).map(({ message }) => `- ${oneLine(message)}`);
    const more = messages.length > MOST ? [`- and ${messages.length - MOST} more`] : [];
    return [...messages.slice(0, MOST), ...more, ...(hint ? [reworded(hint, byAgent)] : [])];
  });
  return [`${branch} does not pass tgp verify:`, ...groups];
}

function reworded(hint: string, byAgent: boolean): string {
  // The next push sends the run by itself, and this one has already looked for it on the remote.
  const own = hint.replace(/\. Once it is done, push it: tgp sync|\. If it is on the remote already.*/, "");
  const human = COMMANDS.filter(({ humanOnly }) => humanOnly).map(({ name }) => name);
  return byAgent ? own.replace(new RegExp(`: tgp (${human.join("|")})\\b[^.]*`, "g"), ", so tell the user") : own;
}
