import { join } from "node:path";
import * as z from "zod/mini";
import { lineBreakOf, planBytes, readBytes } from "../file-text.ts";
import { joinPlans, type Plan } from "../plan.ts";
import { ciFiles } from "./ci-files.ts";

const REASON = "the CI job that runs tgp verify";
const pipelineSchema = z.object({ stages: z.catch(z.array(z.string()), ["test"]) });

export async function planCi(root: string, service: string | undefined): Promise<Plan> {
  if (service !== "github" && service !== "gitlab") return joinPlans();
  const plans = Object.entries(ciFiles(service)).map(async ([path, job]): Promise<Plan> => {
    const text = readBytes(join(root, path));
    if (text === undefined) return { changes: [{ path, content: job, reason: REASON }], notes: [] };
    if (/^tgp-verify:|tgp\S* verify\b/m.test(text)) return joinPlans();
    const extended = service === "gitlab" ? await withJob(text, job) : undefined;
    if (extended) return { changes: [planBytes(path, extended, REASON)], notes: [] };
    return {
      changes: [],
      notes: [`${path} is there already, and was left as it is. Add the job to it yourself:\n${job}`],
    };
  });
  return joinPlans(...(await Promise.all(plans)));
}

/** GitLab has one file for all jobs. Undefined if that would not be valid with the job at its end. */
async function withJob(text: string, job: string): Promise<string | undefined> {
  const { parseAllDocuments } = await import("yaml");
  const extend = (added: string): string => {
    const tail = `${/(^|\n)$/.test(text) ? "" : "\n"}\n${added}`;
    return text + tail.replaceAll("\n", lineBreakOf(text));
  };
  const pipeline = parseAllDocuments(Buffer.from(extend(job), "latin1").toString()).at(-1);
  if (!pipeline?.has("tgp-verify") || pipeline.errors.length > 0) return undefined;
  // A job is in the stage "test" unless it says otherwise, and a pipeline that lists its stages may have no such one.
  const { stages } = pipelineSchema.parse(pipeline.toJS({ maxAliasCount: -1 }));
  const stage = stages.includes("test") ? undefined : stages.find((name) => /^[\w -]+$/.test(name));
  return extend(stage ? job.replace(/^tgp-verify:\n/m, `$&  stage: ${stage}\n`) : job);
}
