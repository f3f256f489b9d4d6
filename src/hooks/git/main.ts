// The entry of the git hooks. When in doubt they refuse, since CI would.
import { refusalOf } from "../../app/call/failures.ts";
import { discover } from "../../git/repository.ts";
import { assertNewEnoughFor } from "../../workflow/least-version.ts";
import { type GitHook, gitHook, refuse, say } from "./hook.ts";

const HOOKS = {
  "pre-commit": async () => (await import("./pre-commit.ts")).preCommit,
  "prepare-commit-msg": async () => (await import("./prepare-commit-msg.ts")).prepareCommitMessage,
  "pre-push": async () => (await import("./pre-push.ts")).prePush,
};

export async function runGitHook(name: keyof typeof HOOKS, args: string[]): Promise<number> {
  let hook: GitHook | undefined;
  let code: number;
  try {
    const env = { ...process.env };
    hook = gitHook(discover(process.cwd(), env).repo, env);
    assertNewEnoughFor(hook.repo.root);
    code = await (await HOOKS[name]())(hook, args);
  } catch (error) {
    const { message, hint } = refusalOf(error, hook?.repo);
    if (!hook || name === "prepare-commit-msg") {
      say(`the ${name} hook could not do its work.`, message, hint);
      // --no-verify does not skip prepare-commit-msg, so it must never stand in the way.
      return name === "prepare-commit-msg" ? 0 : 1;
    }
    code = await refuse(hook, name === "pre-push" ? "push" : "commit", [message, hint, "For more: tgp doctor"]);
  }
  return name === "pre-push" && code === 0 ? (await import("./push.ts")).sendLfsContent(hook, args) : code;
}
