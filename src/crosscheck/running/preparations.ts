// The ways in which the copy can be made ready. The quickest is used until a control shows that the tests need more.
import { findCommands } from "../../detect/commands.ts";
import type { TestSettings } from "../request.ts";
import { onlyInstalls } from "./script.ts";

export interface Preparation {
  /** What a run of some test files starts: their runner alone, the command without its linters, or all of it. */
  starts: "runner" | "unchecked" | "command";
  /** A script that runs first, and makes what the tests read. */
  build?: string;
  /** The copy gets the worktree's build output, which may be of other code than the copy holds. */
  carries?: boolean;
}

export interface Signs {
  /** The command has other steps than its runner. */
  hasSteps: boolean;
  /** Some of those wrote nothing. */
  hasChecks: boolean;
  /** The worktree has build output, or the command wrote ignored files there. */
  hasOutputs: boolean;
  wrote: boolean;
}

/** The copy has the worktree's packages, so a set-up command that only installs them is not needed at first. */
export function firstPreparation({ commands: { setup } }: TestSettings): Preparation {
  return { starts: "runner", build: setup && !onlyInstalls(setup) ? setup : undefined };
}

/** Those that do more than `current`, in the order in which they are tried. */
export function furtherPreparations(
  current: Preparation,
  settings: TestSettings,
  cwd: string,
  signs: Signs,
): Preparation[] {
  const { hasSteps, hasChecks, hasOutputs, wrote } = signs;
  const further: Preparation[] = [];
  if (current.starts === "runner" && hasSteps && hasChecks) further.push({ ...current, starts: "unchecked" });
  if (current.starts !== "command" && hasSteps) further.push({ ...current, starts: "command" });
  if (current.carries) return further;
  const starts = wrote && hasSteps ? "command" : current.starts;
  // An install may build too, as npm's does with a `prepare` script.
  const builds = current.build ? [] : [findCommands(cwd).build, hasOutputs && settings.commands.setup];
  for (const build of builds) if (build) further.push({ starts, build });
  if (hasOutputs || wrote) further.push({ ...current, starts: hasSteps ? "command" : "runner", carries: true });
  return further;
}
