// The script that a hook manager's committed files call. It holds no path of this machine.
import type { FileChange } from "../plan.ts";
import { SHEBANG, shims, withBlock } from "./scripts.ts";

export const RUNNER = ".tgp/hooks/run.sh";

export function runnerFiles(): FileChange[] {
  return [
    {
      path: RUNNER,
      content: withBlock(SHEBANG, `${shims("tgp")}\ntgp_hook "$@"\n`),
      reason: "what your hook manager calls",
    },
    { path: ".tgp/hooks/.gitattributes", content: "* text eol=lf\n", reason: "sh cannot read Windows line ends" },
  ];
}
