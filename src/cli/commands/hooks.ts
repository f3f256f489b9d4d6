import { manageHooks } from "../../setup/hooks/install.ts";
import type { Handler } from "../reply.ts";
import { prettySetup } from "../setup-view.ts";

export const handle: Handler<"hooks"> = async (caller, input) => {
  const outcome = await manageHooks(caller, input);
  const unchanged = input.action === "install" ? "The hooks are installed already." : "tgp has no hooks here.";
  return { json: outcome, pretty: (style) => prettySetup(outcome, unchanged, style) };
};
