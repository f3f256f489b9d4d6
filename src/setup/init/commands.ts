// Chooses the commands of a first config by trying them. Of a config that exists, it only tries and tells.
import type { Context } from "../../app/call/context.ts";
import { findCommands, type ProjectCommands } from "../../detect/commands.ts";
import { pendingInstall } from "../../detect/node.ts";
import { ProjectFiles } from "../../detect/project-files.ts";
import type { Repository } from "../../git/repository.ts";
import { currentBranch, findTrunk } from "../../git/trunk.ts";
import { CONFIG_PATH, type ProjectConfig } from "../../workflow/config-defaults.ts";
import { readConfig } from "../../workflow/read-config.ts";
import type { SetupPlan } from "../file-changes.ts";
import { configText } from "./config-text.ts";
import { type Attempt, withTrial } from "./trial.ts";
import { type CommandKind, KINDS, type Tried, type TriedCommands, trialNote } from "./tried.ts";

export interface ProjectPlan extends SetupPlan {
  hasConfig: boolean;
  commands: ProjectConfig["commands"];
  trials: TriedCommands;
}

const NO_TESTS = `Set commands.test in ${CONFIG_PATH}: the workflows do not start without it.`;

export async function planProject(context: Context, ci: string | undefined): Promise<ProjectPlan> {
  const { repo } = context;
  const { config, exists } = await readConfig(repo);
  return withTrial(context, config.junit, (attempt) =>
    exists ? examine(repo, config, attempt) : firstConfig(repo, ci, attempt),
  );
}

async function firstConfig(repo: Repository, ci: string | undefined, attempt: Attempt): Promise<ProjectPlan> {
  const found = findCommands(repo.root);
  const test = await choose("test", found, attempt, true);
  // Where the tests run, a linter that is missing is one that the project does not really use.
  const isUninstalled = test.tried.outcome === "missing" || pendingInstall(new ProjectFiles(repo.root)) !== undefined;
  const lint = await choose("lint", found, attempt, isUninstalled);
  const content = configText({
    test,
    lint,
    setup: found.setup,
    protect: [...found.definedIn, ...(ci === "gitlab" ? [".gitlab-ci.yml", ".gitlab/**"] : [])],
    trunk: unusualTrunk(repo),
  });
  const none = ({ leftOut }: ChosenCommand, kind: CommandKind): string =>
    `No ${kind} command ${leftOut.length > 0 ? "is left" : "was found"}`;
  return {
    changes: [{ path: CONFIG_PATH, content, reason: "commands and rules" }],
    notes: [
      ...found.notes,
      ...test.notes,
      ...(test.command ? [] : [`${none(test, "test")}. ${NO_TESTS}`]),
      ...lint.notes,
      ...(lint.command ? [] : [`${none(lint, "lint")}, so the workflows leave their lint gates out.`]),
    ],
    hasConfig: false,
    commands: {
      ...(test.command && { test: test.command }),
      lint: lint.command ?? null,
      ...(found.setup && { setup: found.setup }),
    },
    trials: new Map([test, lint].flatMap(({ command, tried }) => (command ? [[command, tried] as const] : []))),
  };
}

/** Tries the config's own commands, and offers those that it lacks. */
async function examine(repo: Repository, { commands }: ProjectConfig, attempt: Attempt): Promise<ProjectPlan> {
  const plan: ProjectPlan = { changes: [], notes: [], hasConfig: true, commands, trials: new Map() };
  for (const kind of KINDS) {
    const command = commands[kind];
    if (command === undefined) {
      const chosen = await choose(kind, findCommands(repo.root), attempt, true);
      const line = `${CONFIG_PATH} sets no ${kind} command. Add under "commands:" this line: ${kind}: ${JSON.stringify(chosen.command ?? null)}`;
      plan.notes.push(...chosen.notes, kind === "test" && !chosen.command ? NO_TESTS : line);
    } else if (command !== null) {
      const tried = await attempt(kind, command);
      plan.trials.set(command, tried);
      if (tried.outcome !== "passed") plan.notes.push(trialNote(`commands.${kind} (${command})`, tried));
    }
  }
  return plan;
}

/** A CI checkout does not know origin's HEAD, so any name but the usual two is written down. */
function unusualTrunk(repo: Repository): string | undefined {
  const name = findTrunk(repo)?.name ?? currentBranch(repo);
  return name === "main" || name === "master" ? undefined : name;
}

export interface ChosenCommand {
  /** Undefined where no part is left. */
  command: string | undefined;
  /** The trial of the first part that did not simply pass. */
  tried: Tried;
  leftOut: { command: string; why: string }[];
  notes: string[];
}

/**
 * Of the commands that were found, keeps those that a gate can use. A command that lacks its program says nothing of
 * the project, and the config serves every clone. So with `keepsMissing` it stays: leaving it out would weaken the
 * gates for good.
 */
export async function choose(
  kind: CommandKind,
  found: ProjectCommands,
  attempt: Attempt,
  keepsMissing: boolean,
): Promise<ChosenCommand> {
  const usable = ["passed", "red", "untried", ...(keepsMissing ? ["missing"] : [])];
  const kept = new Map<string, Tried>();
  const refused = new Map<string, Tried>();
  for (const forms of found.parts[kind]) {
    for (const command of forms) {
      const tried = await attempt(kind, command);
      (usable.includes(tried.outcome) ? kept : refused).set(command, tried);
      if (kept.has(command)) break;
    }
  }
  const doubtful = [...kept].filter(([, { outcome }]) => outcome !== "passed");
  return {
    command: [...kept.keys()].join(" && ") || undefined,
    tried: [...doubtful, ...kept][0]?.[1] ?? { outcome: "passed", why: "passed" },
    leftOut: [...refused].map(([command, { why }]) => ({ command, why })),
    notes: [
      ...[...refused].map(([command, tried]) => trialNote(command, tried, ` It was left out of commands.${kind}.`)),
      ...doubtful.map(([command, tried]) => trialNote(command, tried)),
    ],
  };
}
