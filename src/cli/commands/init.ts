import { init } from "../../setup/init/init.ts";
import type { Handler } from "../reply.ts";
import { prettySetup } from "../setup-view.ts";
import { interruptible } from "../verify/formats.ts";

export const handle: Handler<"init"> = async (caller, input) => {
  const outcome = await init(interruptible(caller), input);
  const unchanged = input.undo ? "There is nothing to take out." : "tgp is set up already. To check it: tgp doctor";
  return { json: outcome, pretty: (style) => prettySetup(outcome, unchanged, style) };
};
