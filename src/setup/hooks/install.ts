import type { Caller } from "../../app/call/context.ts";
import type { Input } from "../../app/table/commands.ts";
import { discover } from "../../git/repository.ts";
import { carryOut, type SetupResult, toCommit } from "../outcome.ts";
import { handOverToLfs } from "./lfs.ts";
import { planHooks, planHooksRemoval } from "./plan.ts";

export async function manageHooks(caller: Caller, { action }: Input<"hooks">): Promise<SetupResult> {
  const { repo } = discover(caller.cwd, caller.env);
  const outcome =
    action === "uninstall"
      ? handOverToLfs(repo, await carryOut(repo, planHooksRemoval(repo)))
      : await carryOut(repo, planHooks(repo));
  const paths = toCommit(repo, outcome.changed);
  return {
    ...outcome,
    next:
      paths.length > 0 ? [`Commit the change to ${paths.join(", ")}, since the whole team shares these hooks.`] : [],
  };
}
