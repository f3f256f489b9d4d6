import { prove } from "../../app/checking/prove.ts";
import { write } from "../../system/fast/output.ts";
import { githubProof, markdownProof, prettyProof } from "../prove-views.ts";
import type { Handler } from "../reply.ts";
import { interruptible, replyInFormat } from "../verify/formats.ts";

export const handle: Handler<"prove"> = (caller, input, terminal) =>
  replyInFormat(
    caller,
    input,
    terminal,
    () => prove({ ...interruptible(caller), onStep: caller.onProgress ? undefined : announce }, input),
    {
      pretty: prettyProof,
      markdown: markdownProof,
      github: githubProof,
    },
  );

/** Where the output is piped, as in CI, a long wait would otherwise show nothing. */
function announce(what: string): void {
  write(2, `tgp: running ${what}\n`);
}
