// Checks the config, the workflows and the keys that may approve.
import { personCalling } from "../../app/call/person.ts";
import { resolveCommit } from "../../git/trunk.ts";
import { orError, TgpError } from "../../run/errors.ts";
import { listed } from "../../run/text.ts";
import { agentMarker } from "../../system/environment.ts";
import { hasProgram } from "../../system/programs.ts";
import { readSettings } from "../../system/settings.ts";
import { CONFIG_PATH, SIGNERS_PATH, WORKFLOWS_PATH } from "../../workflow/config-defaults.ts";
import { commandsIn } from "../../workflow/fill/placeholders.ts";
import { freezeConfig, readSigners } from "../../workflow/read-config.ts";
import { planWorkflows } from "../init/workflows.ts";
import { ignoredAmong } from "../outcome.ts";
import { type DoctorCheck, type Examined, fault, fine, orFine, warning } from "./check.ts";

export const config: DoctorCheck = async ({ repo, env, project, trunk }) => {
  const { config, exists } = await project();
  const { problem } = readSettings(env);
  const lacksTrunk = !(await trunk()) && resolveCommit(repo, "HEAD") !== undefined;
  const isIgnored = ignoredAmong(repo, [CONFIG_PATH]).length > 0;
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

export const workflows: DoctorCheck = async (context) => {
  const { used, broken } = await context.workflows();
  const findings = broken.map(({ file, error }) => fault(error, `Correct it, then check it: tgp validate ${file}`));
  const names = listed(used.map(({ name }) => name));
  const read = await context.project().catch(() => undefined);
  if (!read) return orFine(findings, names);

  const { config, exists } = read;
  const behind = listed(exists ? planWorkflows(context.repo, true).behind : []);
  const outdated = `These workflows are behind this tgp's, and nobody has edited them: ${behind}.`;
  if (behind) findings.push(warning(outdated, "To bring them up to date, run: tgp init"));
  const unset = commandsIn(used.map(({ workflow }) => workflow)).filter(
    (name) => !Object.hasOwn(config.commands, name),
  );
  for (const name of unset) {
    const add = `Add it under "commands:" in ${CONFIG_PATH}, as "${name}: null" if the project has none.`;
    const hint = exists ? add : "Write a config: tgp init";
    findings.push(fault(`The workflows use commands.${name}, which is not set.`, hint));
  }
  for (const { workflow } of unset.length > 0 ? [] : used) {
    const frozen = orError(() => freezeConfig(config, workflow));
    if (frozen instanceof TgpError) findings.push(warning(frozen.message, frozen.hint));
  }
  for (const id of new Set(config.require.flatMap(({ workflows = [] }) => workflows))) {
    if (broken.length > 0 || used.some(({ name, workflow }) => id === name || id === workflow.id)) continue;
    const hint = `Correct the name in ${CONFIG_PATH}, or add the workflow to ${WORKFLOWS_PATH}.`;
    findings.push(fault(`A require rule names the workflow ${id}, which the project does not have.`, hint));
  }
  return orFine(findings, names);
};

export const signing: DoctorCheck = async (context) => {
  const { repo, env } = context;
  const isSigned = (await context.project()).config.approvals === "signed";
  if (isSigned && !/^\s*[^#\s]/m.test(readSigners(repo))) {
    const hint = "Add a line for each approver: <email> <public SSH key>";
    return [fault(`Approvals are signed, and ${SIGNERS_PATH} lists no key.`, hint)];
  }
  if (isSigned && !hasProgram("ssh-keygen", env, repo.root)) {
    return [fault("Approvals are signed, and ssh-keygen is not on PATH.", "Install OpenSSH.")];
  }
  // An agent approves nothing, so it needs no key.
  if (!agentMarker(env) && (isSigned || (await trunkMaySign(context)))) {
    const { signerFor } = await import("../../app/people/signing.ts");
    if (await signerFor(context, personCalling(context, "approve"))) return fine("your key may approve");
  }
  return fine(isSigned ? "approvals are signed" : "approvals are recorded, not signed");
};

/** Spares most projects the parsing of the trunk's config. */
async function trunkMaySign({ repo, trunk }: Examined): Promise<boolean> {
  const ref = (await trunk())?.ref;
  return /^[^#\n]*signed/m.test((ref && repo.maybe(["cat-file", "blob", `${ref}:${CONFIG_PATH}`])) ?? "");
}
