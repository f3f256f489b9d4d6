import { verifyChange } from "../../app/checking/verify.ts";
import type { Handler } from "../reply.ts";
import { interruptible, replyInFormat } from "../verify/formats.ts";
import { publishToGithub } from "../verify/github.ts";
import { markdownReport } from "../verify/markdown.ts";
import { prettyReport } from "../verify/pretty.ts";

export const handle: Handler<"verify"> = (caller, input, terminal) => {
  const make = () => verifyChange(input.rerun || input.token ? interruptible(caller) : caller, input);
  const views = { pretty: prettyReport, markdown: markdownReport, github: publishToGithub };
  return replyInFormat(caller, input, terminal, make, views);
};
