// What each of doctor's checks is given, and what it gives.
import { join } from "node:path";
import type { Context } from "../../app/call/context.ts";
import { localFolder } from "../../git/repository.ts";
import { findTrunk, type Trunk } from "../../git/trunk.ts";
import { orError, TgpError } from "../../run/errors.ts";
import { WORKFLOWS_PATH } from "../../workflow/config-defaults.ts";
import { listWorkflows, type WorkflowList } from "../../workflow/find.ts";
import { withGateSets } from "../../workflow/gate-sets.ts";
import { readConfig } from "../../workflow/read-config.ts";

export interface Diagnostic {
  status: "ok" | "warning" | "fault";
  message: string;
  hint?: string;
}

/** An error that it throws counts as a fault. */
export type DoctorCheck = (context: Examined) => Diagnostic[] | Promise<Diagnostic[]>;

export function fault(message: string, hint: string): Diagnostic {
  return { status: "fault", message, hint };
}

export function warning(message: string, hint: string): Diagnostic {
  return { status: "warning", message, hint };
}

export function fine(message: string): Diagnostic[] {
  return [{ status: "ok", message }];
}

/** The findings, or if there are none, one that says that all is well. */
export function orFine(findings: (Diagnostic | false | undefined)[], message: string): Diagnostic[] {
  const found = findings.filter((finding) => typeof finding === "object");
  return found.length > 0 ? found : fine(message);
}

export interface Examined extends Context {
  project: () => ReturnType<typeof readConfig>;
  trunk: () => Promise<Trunk | undefined>;
  /** `used` are the project's own workflows, or where it has none, those on offer, with their gate sets. */
  workflows: () => Promise<{ used: WorkflowList["found"]; broken: WorkflowList["broken"] }>;
}

/** What several checks ask for, read once. What cannot be read is a fault of the first check that asks. */
export function examined(context: Context): Examined {
  const { repo, cwd, env } = context;
  const cache = localFolder(repo, "parsed");
  const project = once(() => readConfig(repo, cache));
  return {
    ...context,
    project,
    trunk: once(async () => findTrunk(repo, (await project()).config.trunk)),
    workflows: once(async () => {
      const { found, broken } = await listWorkflows({ cwd, repo, env, cache });
      const isOwn = ({ file }: { file: string }): boolean => file.startsWith(join(repo.root, WORKFLOWS_PATH));
      const written = [...found, ...broken].some(isOwn) ? found.filter(isOwn) : found;
      const config = (await project().catch(() => undefined))?.config;
      const used = written.flatMap((entry) => {
        const workflow = config ? orError(() => withGateSets(entry.workflow, config)) : entry.workflow;
        if (!(workflow instanceof TgpError)) return { ...entry, workflow };
        broken.push({ file: entry.file, error: workflow.message });
        return [];
      });
      return { used, broken };
    }),
  };
}

function once<Value>(read: () => Promise<Value>): () => Promise<Value> {
  let value: Promise<Value> | undefined;
  return () => (value ??= read());
}
