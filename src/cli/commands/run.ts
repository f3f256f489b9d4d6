import { readdirSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { approve } from "../../app/people/rulings.ts";
import { drive } from "../../driver/driver.ts";
import { driveEach } from "../../driver/list/each.ts";
import type { IssueSource } from "../../driver/list/issues.ts";
import type { Watcher } from "../../driver/monitor.ts";
import { Plan } from "../../driver/plan.ts";
import { targetOf } from "../../driver/targets.ts";
import { TgpError } from "../../run/errors.ts";
import { assertWithin } from "../../run/limits.ts";
import { write } from "../../system/fast/output.ts";
import { batchReply, driving, exitFor } from "../driven/call.ts";
import { prettyDriven } from "../driven/outcome.ts";
import { prettyRefusal } from "../pretty.ts";
import type { Handler, Terminal } from "../reply.ts";
import { terminalReviewer } from "../reviewer.ts";
import { readText } from "../values.ts";

export const handle: Handler<"run"> = (given, input, terminal) => {
  const { each, jobs, note } = input;
  if (jobs !== undefined && each === undefined) {
    throw new TgpError("USAGE", "--jobs needs --each.", "For example: tgp run bugfix --each bugs.txt --jobs 4");
  }
  if (note !== undefined && each !== undefined) {
    throw new TgpError("USAGE", "--note is for one run.", 'For example: tgp run bugfix-k3x --note "Rename it"');
  }
  return driving(given, terminal, each !== undefined, async (caller, view) => {
    if (each !== undefined) {
      const source = readSource(each, caller.cwd);
      return batchReply(await driveEach(await Plan.make(caller, input, view), source));
    }
    const ask = caller.interactive ? askOnTerminal(terminal) : undefined;
    const plan = await Plan.make(caller, input, { onActivity: view.onActivity, onNote: view.onNote, ask });
    const driven = await drive(plan, async () => ({ run: await targetOf(plan) }));
    return { json: driven, pretty: (style) => prettyDriven(driven, style), exit: exitFor([driven]) };
  });
};

function readSource(path: string, cwd: string): IssueSource {
  const statOf = (name: string) => statSync(resolve(cwd, name), { throwIfNoEntry: false });
  if (path === "-" || !statOf(path)?.isDirectory()) return readText(path, cwd, "reportBytes");
  const names = readdirSync(resolve(cwd, path)).filter((name) => !/^(\.|thumbs\.db$|desktop\.ini$)|~$/i.test(name));
  assertWithin("titles", names.length, "Files in the folder", "Split it.");
  return names
    .sort(new Intl.Collator("en", { numeric: true }).compare)
    .map((name) => join(path, name))
    .filter((name) => statOf(name)?.isFile())
    .map((name) => ({ name, text: readText(name, cwd, "reportBytes") }));
}

function askOnTerminal(terminal: Terminal): Watcher["ask"] {
  return async (caller, { run_id, tasks }) => {
    const input = { run_id, task_id: tasks.find(({ status }) => status === "awaiting_approval")?.task_id };
    const { error } = await approve(caller, input, terminalReviewer(caller, input, terminal, "Approve"));
    if (error && error.code !== "INTERRUPTED") write(2, `${prettyRefusal(error, terminal.style)}\n`);
  };
}
