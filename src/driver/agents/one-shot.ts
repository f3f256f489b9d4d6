// Running an agent's program once, with its prompt on stdin.
import { closeSync, openSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { type Readable, Transform } from "node:stream";
import * as z from "zod/mini";
import { LIMITS } from "../../run/limits.ts";
import { tempFolder } from "../../system/environment.ts";
import { randomId } from "../../system/fast/ids.ts";
import type { Ending } from "../../system/process.ts";
import { type ProcessTree, startProcessTree } from "../../system/process-tree.ts";
import type { Agent, AgentPlace, Protocol, Turn, TurnEnd } from "./agent.ts";

export interface Shot extends AgentPlace {
  prompt?: string;
  onActivity?: (text?: string) => void;
}

const KEPT_ERROR_LINES = 3;

/** Gives what went wrong, or undefined if the program exited 0. */
export async function runOnce(argv: string[], shot: Shot, onLine: (line: string) => void): Promise<string | undefined> {
  const tree = await withInputFile(shot.prompt ?? "", (input) => startProcessTree(argv, { ...shot, input }));
  tree.stdout.on("data", () => shot.onActivity?.());
  eachLine(tree.stdout, onLine);
  const failure = followErrors(tree, shot.onActivity);
  const ending = await unlessAborted(tree.ending, shot.signal);
  await tree.end();
  return ending?.how === "exited" && ending.code === 0 ? undefined : failure(ending ?? { how: "interrupted" });
}

/** A file, because Node's pipes are sockets, which a program cannot open as /dev/stdin. */
async function withInputFile<Value>(text: string, use: (descriptor: number) => Promise<Value>): Promise<Value> {
  const path = join(tempFolder(), `tgp-prompt-${randomId(12)}`);
  writeFileSync(path, text, { mode: 0o600, flag: "wx" });
  const descriptor = openSync(path, "r");
  try {
    return await use(descriptor);
  } finally {
    closeSync(descriptor);
    rmSync(path, { force: true });
  }
}

/** Passes stderr on, and gives a function that explains an ending by its last lines. */
export function followErrors({ stderr }: ProcessTree, onActivity: Shot["onActivity"]): (ending: Ending) => string {
  let last: string[] = [];
  eachLine(stderr, (line) => {
    if (line.trim() === "") return;
    last = [...last, line.trim()].slice(-KEPT_ERROR_LINES);
    onActivity?.(line);
  });
  return (ending) => [endingInWords(ending), ...last].join(": ");
}

function endingInWords(ending: Ending): string {
  if (ending.how === "exited") return `it exited with code ${ending.code}`;
  if (ending.how === "killed") return `it was killed by ${ending.signal}`;
  return ending.how === "unstarted" ? `it could not start (${ending.reason})` : "it was stopped";
}

export function unlessAborted<Value>(work: Promise<Value>, signal: AbortSignal): Promise<Value | undefined> {
  return new Promise((resolve, reject) => {
    const giveUp = (): void => resolve(undefined);
    if (signal.aborted) giveUp();
    signal.addEventListener("abort", giveUp);
    work.then(resolve, reject).finally(() => signal.removeEventListener("abort", giveUp));
  });
}

/** Unlike readline, it keeps no more of an endless line than a report may hold. */
function eachLine(stream: Readable, onLine: (line: string) => void): void {
  let begun = "";
  stream.setEncoding("utf8").on("data", (chunk: string) => {
    const lines = chunk.split("\n");
    const rest = lines.pop() ?? "";
    for (const line of lines) {
      onLine((begun + line).replace(/\r$/, ""));
      begun = "";
    }
    if (begun.length <= LIMITS.reportBytes) begun += rest;
  });
  stream.on("close", () => begun && onLine(begun));
}

/** For a reader that holds each line whole. The rest of a line that is far too long for any message is dropped. */
export function withoutEndlessLines(): Transform {
  let length = 0;
  return new Transform({
    transform(chunk: Buffer, _encoding, done) {
      const end = chunk.indexOf("\n");
      const isOver = length > 4 * LIMITS.reportBytes;
      length = end < 0 ? length + chunk.length : chunk.length - chunk.lastIndexOf("\n");
      done(null, isOver ? (end < 0 ? undefined : chunk.subarray(end)) : chunk);
    },
  });
}

/** Undefined for a line of any other shape: agents add kinds of event, and print warnings between them. */
export function parsedLine<Value>(schema: z.ZodMiniType<Value>, line: string): Value | undefined {
  try {
    return z.safeParse(schema, JSON.parse(line)).data;
  } catch {
    return undefined;
  }
}

/** A count that an agent may leave out. */
export const count = z.catch(z.optional(z.int().check(z.minimum(0))), undefined);

/** Any program: the prompt on stdin, the reply on stdout. It remembers nothing. */
export const command: Protocol = { knowsCost: false, connect: (agent) => ({ take: (turn) => take(agent, turn) }) };

async function take({ program, args = [], model }: Agent, turn: Turn): Promise<TurnEnd> {
  const env = { ...turn.env, TGP_MODEL: model, TGP_READ_ONLY: turn.permissions.readOnly ? "1" : undefined };
  let reply = "";
  const cause = await runOnce([...program, ...args], { ...turn, env }, (line) => {
    // What is over the limit is refused as a report, so the rest need not be kept.
    if (reply.length <= LIMITS.reportBytes) reply += `${line}\n`;
    turn.onActivity(line);
  });
  return cause ? { how: "faulted", cause } : { how: "replied", reply };
}
