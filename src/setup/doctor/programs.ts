// Checks that the project's commands, and the programs that its gates start, can run here.

import type { Context } from "../../app/call/context.ts";
import { allGates } from "../../run/rules/task-gates.ts";
import { listed } from "../../run/text.ts";
import type { Gate } from "../../run/workflow.ts";
import { hasProgram } from "../../system/programs.ts";
import { chooseShell, gitBash } from "../../system/shells.ts";
import { CONFIG_PATH } from "../../workflow/config-defaults.ts";
import { KINDS, readTrials, works } from "../init/tried.ts";
import { type Diagnostic, type DoctorCheck, fault, orFine, warning } from "./check.ts";

const BUILT_IN = /^(true|false|test|echo|printf|exit|exec|eval|command|time|set|unset|umask|ulimit|trap|type|wait)$/;
// After one of these, a name may mean another program than it does here.
const CHANGES_LOOKUP = /^\s*(cd|pushd|source|\.|export|if|for|while|until|case|PATH=\S*)(\s|$)|[({]/;

export const programs: DoctorCheck = async (context) => {
  const { repo, env } = context;
  const { commands } = (await context.project()).config;
  const needs = new Map<string, string>();
  for (const { name, workflow } of (await context.workflows()).used) {
    const gates = allGates(workflow);
    for (const program of gates.flatMap((gate) => programsOfGate(gate, context))) {
      needs.set(program, `Workflow ${name}`);
    }
  }
  for (const [name, script] of Object.entries(commands)) {
    for (const program of programsIn(script ?? "")) needs.set(program, `commands.${name}`);
  }
  const isFound = (program: string): boolean =>
    hasProgram(program, env, repo.root) || (/^(ba)?sh$/.test(program) && gitBash(program, env) !== undefined);
  const findings = [...needs]
    .filter(([program]) => !isFound(program))
    .map(([program, user]) =>
      fault(
        `${user} runs ${program}, which was not found, or is not executable.`,
        `Install ${program === "ffprobe" ? "ffmpeg" : "it"}, or put its folder on PATH.`,
      ),
    );
  return orFine(findings, listed([...needs.keys()]) || "none needed");
};

function programsOfGate({ type, config }: Gate, { env }: Context): string[] {
  if (type === "media_duration") return ["ffprobe"];
  // A path may name what the run has yet to make.
  const byName = (program: unknown): program is string => typeof program === "string" && /^[\w.+-]+$/.test(program);
  if (Array.isArray(config.argv)) return config.argv.slice(0, 1).filter(byName);
  if (typeof config.run !== "string") return [];
  const { shell, path } = chooseShell(typeof config.shell === "string" ? config.shell : undefined, env);
  if (shell === "node") return [];
  return [path ?? shell, ...(shell === "sh" || shell === "bash" ? programsIn(config.run).filter(byName) : [])];
}

/** The programs that a plain command line starts. Where a script does more than that, the rest goes unchecked. */
function programsIn(script: string): string[] {
  const commands = script
    .replace(/"(\\.|[^"\\])*"|'[^']*'/g, '""')
    .replace(/\\\r?\n|#.*|<<[\s\S]*/g, " ")
    .split(/&&|[;|\n]/);
  const end = commands.findIndex((command) => CHANGES_LOOKUP.test(command));
  return commands
    .slice(0, end === -1 ? undefined : end)
    .flatMap((command) => /^[\s!]*(?:\w+=\S*\s+)*([\w./+-]+)(?:\s|$)/.exec(command)?.[1] ?? [])
    .filter((program) => !BUILT_IN.test(program));
}

const AGAIN = "try it again: tgp init";

/** It runs none of them, and goes by what init saw in this clone. */
export const commands: DoctorCheck = async ({ repo, project }) => {
  const { config } = await project();
  const trials = readTrials(repo);
  const set = KINDS.flatMap((kind) => {
    const command = config.commands[kind];
    return command ? { name: `commands.${kind}`, tried: trials.get(command) } : [];
  });
  const findings = set.map(({ name, tried }): Diagnostic | undefined => {
    if (!tried || works(tried)) return undefined;
    const message = `As init last saw it, ${name} ${tried.why}.`;
    if (tried.outcome === "missing") return warning(message, `Install what it needs, then ${AGAIN}`);
    if (tried.outcome === "untried")
      return warning(message, "See that it passes, or give it ten minutes: TGP_INIT_TIMEOUT=600 tgp init");
    return fault(message, `Fix the project, or the command in ${CONFIG_PATH}. Then ${AGAIN}`);
  });
  const states = set.map(
    ({ name, tried }) => `${name} ${tried ? "ran when init tried it" : "is untried in this clone (tgp init tries it)"}`,
  );
  return orFine(findings, states.join("; ") || "none set");
};
