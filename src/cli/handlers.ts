import type { CommandName } from "../app/table/commands.ts";
import type { Handler } from "./reply.ts";

/** The commands that need more than their use case and the envelope's view. Each is loaded when it is called. */
export const HANDLERS: { [Name in CommandName]?: () => Promise<{ handle: Handler<Name> }> } = {
  approve: () => import("./commands/approve.ts"),
  demo: () => import("./commands/demo.ts"),
  doctor: () => import("./commands/doctor.ts"),
  export: () => import("./commands/export.ts"),
  hooks: () => import("./commands/hooks.ts"),
  init: () => import("./commands/init.ts"),
  log: () => import("./commands/log.ts"),
  mcp: () => import("./commands/mcp.ts"),
  "notify-test": () => import("./commands/notify-test.ts"),
  open: () => import("./commands/open.ts"),
  prove: () => import("./commands/prove.ts"),
  prune: () => import("./commands/prune.ts"),
  run: () => import("./commands/run.ts"),
  runs: () => import("./commands/runs.ts"),
  serve: () => import("./commands/serve.ts"),
  stats: () => import("./commands/stats.ts"),
  signoff: () => import("./commands/signoff.ts"),
  skip: () => import("./commands/skip.ts"),
  sync: () => import("./commands/sync.ts"),
  tend: () => import("./commands/tend.ts"),
  workflows: () => import("./commands/templates.ts"),
  validate: () => import("./commands/validate.ts"),
  verify: () => import("./commands/verify.ts"),
  why: () => import("./commands/why.ts"),
};
