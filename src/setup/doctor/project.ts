import { join } from "node:path";
import type { Context } from "../../app/context.ts";
import { personCalling } from "../../app/person.ts";
import { signerFor } from "../../app/signing.ts";
import { findTrunk, resolveCommit } from "../../git/trunk.ts";
import { orError, TgpError } from "../../run/errors.ts";
import { listed } from "../../run/text.ts";
import type { Gate } from "../../run/workflow.ts";
import { agentMarker } from "../../system/environment.ts";
import { readIfThere } from "../../system/files.ts";
import { hasProgram } from "../../system/programs.ts";
import { readSettings } from "../../system/settings.ts";
import { chooseShell, gitBash } from "../../system/shells.ts";
import { SIGNERS_PATH, WORKFLOWS_PATH } from "../../verify/policy.ts";
import { CONFIG_PATH } from "../../workflow/config-defaults.ts";
import { listWorkflows } from "../../workflow/find.ts";
import { commandsIn, freezeConfig, readConfig } from "../../workflow/project.ts";
import { type Check, fault, orFine, warning } from "./finding.ts";

const BUILT_IN = /^(true|false|test|echo|printf|exit|exec|eval|command|time|set|unset|umask|ulimit|trap|type|wait)$/;
// After one of these, a name may mean another program than it does here.
const CHANGES_LOOKUP = /^\s*(cd|pushd|source|\.|export|if|for|while|until|case|PATH=\S*)(\s|$)|[({]/;

export const config: Check = async ({ repo, env }) => {
  const { config, exists } = await readConfig(repo.root);
  const { problem } = readSettings(env);
  const lacksTrunk = !findTrunk(repo, config.trunk) && resolveCommit(repo, "HEAD") !== undefined;
  const isIgnored =
    repo.maybe(["check-ignore", "--quiet", CONFIG_PATH], { env: { GIT_LITERAL_PATHSPECS: undefined } }) !== undefined;
  const findings = [
    !exists && warning(`There is no ${CONFIG_PATH}, so the defaults apply.`, "Write one: tgp init"),
    isIgnored && fault(`Git ignores ${CONFIG_PATH}, so CI would never see it.`, "Take .tgp out of your ignore rules."),
    lacksTrunk &&
      fault(
        `This clone has no trunk (${config.trunk ?? "main or master"}) to measure changes from.`,
        `Fetch it, or name the right branch as trunk: in ${CONFIG_PATH}.`,
      ),
    problem !== undefined && warning(problem, "Correct it, or delete it."),
  ];
  return orFine(findings, CONFIG_PATH);
};

export const workflows: Check = async (context) => {
  const { used, broken } = await workflowsOf(context);
  const findings = broken.map(({ file, error }) => fault(error, `Correct it, then check it: tgp validate ${file}`));
  const read = await readConfig(context.repo.root).catch(() => undefined);
  if (read) {
    const { config, exists } = read;
    const unset = commandsIn(used.map(({ workflow }) => workflow)).filter(
      (name) => !Object.hasOwn(config.commands, name),
    );
    const add = (name: string): string =>
      exists
        ? `Add it under "commands:" in ${CONFIG_PATH}, as "${name}: null" if the project has none.`
        : "Write a config: tgp init";
    findings.push(...unset.map((name) => fault(`The workflows use commands.${name}, which is not set.`, add(name))));
    for (const { workflow } of unset.length > 0 ? [] : used) {
      const frozen = orError(() => freezeConfig(config, workflow));
      if (frozen instanceof TgpError) findings.push(warning(frozen.message, frozen.hint));
    }
    const unknown = [...new Set(config.require.flatMap(({ workflows = [] }) => workflows))].filter(
      (id) => broken.length === 0 && !used.some(({ name, workflow }) => id === name || id === workflow.id),
    );
    const hint = `Correct the name in ${CONFIG_PATH}, or add the workflow to ${WORKFLOWS_PATH}.`;
    findings.push(
      ...unknown.map((id) => fault(`A require rule names the workflow ${id}, which the project does not have.`, hint)),
    );
  }
  return orFine(findings, listed(used.map(({ name }) => name)));
};

export const programs: Check = async (context) => {
  const { repo, env } = context;
  const { commands } = (await readConfig(repo.root)).config;
  const needs = new Map<string, string>();
  for (const { name, workflow } of (await workflowsOf(context)).used) {
    const gates = workflow.stages.flatMap(({ tasks }) => tasks).flatMap(({ gates }) => gates);
    for (const program of gates.flatMap((gate) => programsOfGate(gate, context)))
      needs.set(program, `Workflow ${name}`);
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

export const signing: Check = async (context) => {
  const { repo, env } = context;
  const isSigned = (await readConfig(repo.root)).config.approvals === "signed";
  if (isSigned && !/^\s*[^#\s]/m.test(readIfThere(join(repo.root, SIGNERS_PATH)) ?? "")) {
    return [
      fault(
        `Approvals are signed, and ${SIGNERS_PATH} lists no key.`,
        "Add a line for each approver: <email> <public SSH key>",
      ),
    ];
  }
  if (isSigned && !hasProgram("ssh-keygen", env, repo.root)) {
    return [fault("Approvals are signed, and ssh-keygen is not on PATH.", "Install OpenSSH.")];
  }
  // An agent approves nothing, so it needs no key.
  const signer = agentMarker(env) ? undefined : await signerFor(context, personCalling(context, "approve"));
  return orFine(
    [],
    signer ? "your key may approve" : isSigned ? "approvals are signed" : "approvals are recorded, not signed",
  );
};

/** `used` are the project's own workflows, or where it has none, those on offer. */
async function workflowsOf({ repo, cwd, env }: Context) {
  const { found, broken } = await listWorkflows({ cwd, root: repo.root, env });
  const isOwn = ({ file }: { file: string }): boolean => file.startsWith(join(repo.root, WORKFLOWS_PATH));
  return { used: [...found, ...broken].some(isOwn) ? found.filter(isOwn) : found, broken };
}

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
