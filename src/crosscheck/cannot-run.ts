// Tests that run on neither side say something of this machine, and nothing of the change.
import { TgpError } from "../run/errors.ts";
import { indented, shortened } from "../run/text.ts";
import { failureIn } from "../system/excerpt.ts";
import { says } from "./languages/registry.ts";
import type { Project } from "./request.ts";
import { type Failed, filesWith, messageOf, type Results, withOutcome } from "./results.ts";
import type { Ran } from "./running/execute.ts";

const SHOWN = { lines: 20, characters: 1500 };

export function assertTestsRan(project: Project, ran: Ran, now: Results, base: Results): void {
  const why = whyNoTestRan(now, ran);
  if (why !== undefined && whyNoTestRan(base) !== undefined) throw cannotRun(project, why);
}

/** The message that says why, where no test got as far as the code. */
export function whyNoTestRan(results: Results, ran?: Ran): string | undefined {
  const { command, runner } = results;
  const failures = [
    ...filesWith(results, "failed").map(([, seen]) => seen),
    ...withOutcome(results, "failed").map(({ seen }) => seen),
  ];
  const isOfSetUp = ({ how, message }: Failed): boolean => how === "did_not_load" || says("missingPackage", message);
  if (withOutcome(results, "passed").length + withOutcome(results, "flaky").length > 0 || !failures.every(isOfSetUp))
    return undefined;
  if (failures.length > 0) return failures[0]?.message || ran?.output || "";
  if (command.outcome === "passed" || (command.outcome === "failed" && command.how === "timed_out")) return undefined;
  const said = ran?.output || messageOf(command) || messageOf(results.rest) || "";
  const isMissing = ran?.ending === "missing" || says("notInstalled", said) || says("missingPackage", said);
  return isMissing || runner !== null || command.outcome === "unknown" ? said : undefined;
}

export function cannotRun({ command, settings }: Project, why: string): TgpError {
  const said = shortened(failureIn(why, SHOWN.lines), SHOWN.characters);
  const { setup } = settings.commands;
  return new TgpError(
    "TESTS_CANNOT_RUN",
    `The tests cannot run here, with or without the change. ${command.run} says:\n${indented(said, "  ")}`,
    `Install what is missing${setup ? ` (${setup})` : ""}, then call again. If this is the wrong command, name the right one with --command, or as commands.test in the config.`,
  );
}
