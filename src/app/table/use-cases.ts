// The commands that every front end calls alike. Each is loaded when it is called.

import type { Caller } from "../call/context.ts";
import type { AnyInput, CommandName, Input } from "./commands.ts";

type UseCase<Given> = (caller: Caller, input: Given) => Promise<object>;

export const USE_CASES: { [Name in CommandName]?: () => Promise<UseCase<Input<Name>>> } = {
  workflows: async () => (await import("../project/templates.ts")).listTemplates,
  start: async () => (await import("../agent/start.ts")).start,
  next: async () => (await import("../agent/next.ts")).next,
  status: async () => (await import("../agent/next.ts")).status,
  done: async () => (await import("../agent/done.ts")).done,
  check: async () => (await import("../agent/done.ts")).check,
  fail: async () => (await import("../agent/fail-skip-heartbeat.ts")).fail,
  skip: async () => (await import("../agent/fail-skip-heartbeat.ts")).skip,
  drop: async () => (await import("../agent/fail-skip-heartbeat.ts")).drop,
  heartbeat: async () => (await import("../agent/fail-skip-heartbeat.ts")).heartbeat,
  recheck: async () => (await import("../agent/recheck.ts")).recheck,
  approve: async () => (await import("../people/rulings.ts")).approve,
  reject: async () => (await import("../people/rulings.ts")).reject,
  retry: async () => (await import("../people/controls.ts")).retry,
  pause: async () => (await import("../people/controls.ts")).pause,
  resume: async () => (await import("../people/controls.ts")).resume,
  abort: async () => (await import("../people/controls.ts")).abort,
  release: async () => (await import("../people/controls.ts")).release,
  log: async () => (await import("../reading/log.ts")).log,
  runs: async () => (await import("../reading/runs.ts")).listRuns,
};

export async function perform(name: CommandName, caller: Caller, input: AnyInput): Promise<object> {
  const useCase = (await USE_CASES[name]?.()) as UseCase<AnyInput>;
  return useCase(caller, input);
}
