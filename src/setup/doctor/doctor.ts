// Finds what would make tgp or its hooks fail. It changes nothing, and says how to fix each.
import { type Caller, openContext } from "../../app/call/context.ts";
import { refusalOf } from "../../app/call/failures.ts";
import { type Diagnostic, type DoctorCheck, type Examined, examined } from "./check.ts";
import { config, signing, workflows } from "./config.ts";
import { agents, hooks, launcher } from "./hooks.ts";
import { commands, programs } from "./programs.ts";
import { gitFolder, locks, refspecs, runs, versions } from "./repository.ts";

export interface Diagnosis {
  ok: boolean;
  checks: (Diagnostic & { check: string })[];
}

const CHECKS: Record<string, DoctorCheck> = {
  versions,
  "git folder": gitFolder,
  config,
  workflows,
  programs,
  commands,
  hooks,
  "tgp command": launcher,
  agents,
  signing,
  remotes: refspecs,
  locks,
  runs,
};

export async function doctor(caller: Caller): Promise<Diagnosis> {
  const checks: Diagnosis["checks"] = [];
  const thrown = (check: string, error: unknown): void => {
    const { message, hint } = refusalOf(error);
    // A broken config stops several checks, and is one fault.
    if (!checks.some((known) => known.message === message)) checks.push({ check, status: "fault", message, hint });
  };
  let context: Examined;
  try {
    context = examined(openContext(caller).context);
  } catch (error) {
    thrown("repository", error);
    return { ok: false, checks };
  }
  // All at once, so that the others do not wait for the login shell.
  const results = await Promise.allSettled(Object.values(CHECKS).map(async (examine) => examine(context)));
  for (const [index, check] of Object.keys(CHECKS).entries()) {
    const result = results[index];
    if (result?.status === "fulfilled") checks.push(...result.value.map((finding) => ({ check, ...finding })));
    else thrown(check, result?.reason);
  }
  return { ok: checks.every(({ status }) => status !== "fault"), checks };
}
