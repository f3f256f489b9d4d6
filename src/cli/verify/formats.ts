// The four formats in which `verify` and `prove` report.
import { setMaxListeners } from "node:events";
import type { Caller } from "../../app/call/context.ts";
import { failure } from "../../app/call/failures.ts";
import type { Input } from "../../app/table/commands.ts";
import type { Env } from "../../system/environment.ts";
import { refusalReply } from "../envelope.ts";
import { EXIT, type Reply, type Style, type Terminal } from "../reply.ts";
import { githubRefusal, inert } from "./github.ts";

interface Views<Report> {
  pretty: (report: Report, style: Style) => string;
  markdown: (report: Report) => string;
  /** Writes the job's files, and gives what goes to its log. */
  github: (report: Report, log: string, env: Env) => string;
}

export async function replyInFormat<Report extends { ok: boolean }>(
  { env }: Caller,
  input: Input<"verify">,
  terminal: Terminal,
  make: () => Promise<Report>,
  views: Views<Report>,
): Promise<Reply> {
  const format = input.format ?? (terminal.pretty ? "pretty" : "json");
  const logged = (text: string): string => (env.GITHUB_ACTIONS === "true" ? inert(text) : text);
  let report: Report;
  try {
    report = await make();
  } catch (error) {
    const refusal = failure(error);
    const reply = refusalReply(refusal);
    if (format === "github") return printed(githubRefusal(refusal.error), reply.exit);
    if (format === "json") return printed(json(reply.json), reply.exit);
    return printed(logged((await reply.pretty?.(terminal.style)) ?? ""), reply.exit);
  }

  const exit = report.ok ? EXIT.ok : EXIT.failed;
  if (format === "json") return printed(json(report), exit);
  if (format === "markdown") return printed(views.markdown(report), exit);
  const text = views.pretty(report, terminal.style);
  return printed(format === "github" ? views.github(report, text, env) : logged(text), exit);
}

/** For a call that starts commands, which must end with it. A second Ctrl-C ends tgp at once, and its watchdogs end the rest. */
export function interruptible(caller: Caller): Caller {
  const interrupt = new AbortController();
  setMaxListeners(0, interrupt.signal);
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.once(signal, () => interrupt.abort("interrupt"));
  return { ...caller, signal: interrupt.signal };
}

function printed(text: string, exit: number | undefined): Reply {
  // A progress line is cleared only after the handler returns, so the text is handed back rather than written.
  return { pretty: () => text, exit };
}

/** GitHub's runner obeys `##[` anywhere in a line of a log, even inside a JSON string. */
function json(value: unknown): string {
  return JSON.stringify(value).replaceAll("##[", "##\\u005b");
}
