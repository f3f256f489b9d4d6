import { baseUrl } from "../../app/call/canvas-url.ts";
import { openContext } from "../../app/call/context.ts";
import { linkWithToken, openBrowser } from "../../server/process/browser.ts";
import { detach, findServer, tokenFor } from "../../server/process/control.ts";
import { findRun } from "../../store/runs.ts";
import { readSettings } from "../../system/settings.ts";
import { currentRun } from "../../worktree/current-run.ts";
import type { Handler } from "../reply.ts";

export const handle: Handler<"open"> = async (caller, { run_id }) => {
  const { context } = openContext(caller);
  const { repo, env } = context;
  // With no current run, the list is the place to begin.
  const run = await (run_id ? findRun(repo, run_id) : currentRun(repo).catch(() => undefined));
  const server = (await findServer(repo)) ?? (await detach(context, {}));
  const url = `${baseUrl(server, readSettings(env))}/${run ? `r/${run.state.id}` : ""}`;
  const link = linkWithToken(url, await tokenFor(context, server));
  const opened = await openBrowser(link, env);
  return {
    json: { ok: true, url, opened },
    pretty(style) {
      const outcome = opened ? `Opened ${style.bold(url)}` : `No browser could be started for ${style.bold(url)}`;
      // Only a person's own terminal is shown the token: not a pipe, and not an agent's shell.
      if (caller.interactive) {
        return `${outcome}\n${style.dim("This link signs a browser in. Keep it to yourself:")}\n${link}`;
      }
      return opened
        ? outcome
        : `${outcome}\nA person gets a link that signs in by running tgp open in their own terminal.`;
    },
  };
};
