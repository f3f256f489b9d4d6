// The project's config as commands use it. Nothing here loads yaml or zod unless there is a file to parse.

import type { Repository } from "../git/repository.ts";
import { TgpError } from "../run/errors.ts";
import { isLeftOut } from "../run/rules/task-gates.ts";
import type { FrozenConfig, Workflow } from "../run/workflow.ts";
import { cachedParse } from "../system/fast/cache-file.ts";
import { CONFIG_PATH, DEFAULT_CONFIG, type ProjectConfig } from "./config-defaults.ts";
import { projectDefinitions } from "./files.ts";
import { commandsIn } from "./fill/placeholders.ts";

/** `cache` is a folder in which to keep what has been parsed. */
export async function readConfig(
  repo: Repository,
  cache?: string,
): Promise<{ config: ProjectConfig; exists: boolean }> {
  const files = projectDefinitions(repo, ".tgp", "CONFIG_INVALID");
  assertConfigName(files.map(({ name }) => name));
  const text = files.find(({ name }) => name === "config.yaml")?.read("CONFIG_INVALID");
  if (text === undefined) return { config: DEFAULT_CONFIG, exists: false };
  const parse = async (): Promise<ProjectConfig> => (await import("./parse/config.ts")).parseConfig(text, CONFIG_PATH);
  return { config: await cachedParse(cache, { name: "config", text }, parse), exists: true };
}

/** The text of the worktree's own list of signers. */
export function readSigners(repo: Repository): string {
  const files = projectDefinitions(repo, ".tgp", "CONFIG_INVALID");
  return files.find(({ name }) => name === "allowed_signers")?.read("CONFIG_INVALID") ?? "";
}

/** Given the names in `.tgp/`, refuses a file that its author takes for the config, but that would not be read. */
export function assertConfigName(names: readonly string[]): void {
  const stray = names.find((name) => /^config\.ya?ml(\.txt)?$/i.test(name) && name !== "config.yaml");
  if (stray === undefined) return;
  const hint = names.includes("config.yaml") ? "Move its settings there, and delete it." : "Rename it.";
  throw new TgpError("CONFIG_INVALID", `.tgp/${stray} would be ignored: the config is ${CONFIG_PATH}.`, hint);
}

/** The parts of the config that a run of this workflow keeps. Its errors name no task, since an agent reads them. */
export function freezeConfig(config: ProjectConfig, workflow: Workflow): FrozenConfig {
  const { commands, protect, owners, test_files, junit, share_logs } = config;
  const unset = commandsIn([workflow.title, workflow.params, workflow.stages]).filter(
    (name) => !Object.hasOwn(commands, name),
  );
  if (unset.length > 0) {
    const lines = unset.map((name) => `  ${name}: <the project's ${name} command, or null if it has none>`);
    const others = Object.keys(commands).length > 0;
    throw new TgpError(
      "CONFIG_INVALID",
      `Workflow ${workflow.id} uses ${spelled(unset)}, which ${CONFIG_PATH} does not set.`,
      others
        ? `Add under "commands:" in ${CONFIG_PATH}:\n${lines.join("\n")}`
        : `Run \`tgp init\`, or add to ${CONFIG_PATH}:\ncommands:\n${lines.join("\n")}`,
    );
  }

  const ungated = workflow.stages
    .flatMap(({ tasks }) => tasks)
    .find(({ gates }) => gates.every((gate) => isLeftOut(gate, config)));
  if (ungated) {
    const names = [...new Set(ungated.gates.flatMap((gate) => gate.commands ?? []))].filter((name) => !commands[name]);
    throw new TgpError(
      "CONFIG_INVALID",
      `With ${spelled(names)} set to null, a task of workflow ${workflow.id} has no gate, so nothing would check it.`,
      `Set the command in ${CONFIG_PATH}, or use another workflow.`,
    );
  }
  const judged = judgesChange(workflow) && { ask_when: config.ask_when };
  return { commands, protect, ...(owners && { owners }), test_files, ...(junit && { junit }), share_logs, ...judged };
}

/** These go by their id, so that a project's copy of one is judged too, whichever release made it. */
const JUDGED_BY_DEFAULT = ["bugfix", "change", "feature", "migrate", "plan-and-build", "refactor", "signoff"];

/** Whether a run must change something, and needs a person for what the config's `ask_when` lists. */
export function judgesChange({ id, settings }: Workflow): boolean {
  return settings.judge_change ?? JUDGED_BY_DEFAULT.includes(id);
}

function spelled(names: string[]): string {
  return names.map((name) => `commands.${name}`).join(" and ");
}
