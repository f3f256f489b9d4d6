// Writes the CI job, and keeps one that nobody has edited up to date with this tgp and the config.
import { join } from "node:path";
import * as z from "zod/mini";
import type { Repository } from "../../git/repository.ts";
import { sha256 } from "../../system/hashes.ts";
import { needsOrigin } from "../../verify/policy/rules.ts";
import type { ProjectConfig } from "../../workflow/config-defaults.ts";
import { readConfig } from "../../workflow/read-config.ts";
import { joinPlans, lineBreakOf, planBytes, readBytes, type SetupPlan } from "../file-changes.ts";
import { BIOME_IGNORE, usesBiome } from "../formatters.ts";
import { type CiKind, JOB_PATHS, jobText, REVIEW_JOB, REVIEW_JOB_PATH, sourceIn } from "./ci-files.ts";
import { type OwnSource, ownSource } from "./own-source.ts";

const REASON = "the CI job that runs tgp verify";
/** How the SHA-256 of each job that an earlier release wrote begins. */
const EARLIER_JOBS = ["4c3ce1737cba606e", "05420cd6abaccec3"];
const GITLAB_JOB = /^# Fails unless the change is the one.*? verify --format pretty\r?\n/ms;
const STAGE = /^ {2}stage: .*\n/m;
const pipelineSchema = z.object({ stages: z.catch(z.array(z.string()), ["test"]) });

export async function planCi(repo: Repository, service: string | undefined): Promise<SetupPlan> {
  const { config } = await readConfig(repo);
  const plans = (["github", "gitlab"] as const).map((kind) => planJob(repo, kind, config, kind === service));
  return joinPlans(...(await Promise.all(plans)));
}

/** Unless it was asked for, a job is not added, and keeps the tgp that it names. */
async function planJob(repo: Repository, kind: CiKind, config: ProjectConfig, asked: boolean): Promise<SetupPlan> {
  const path = JOB_PATHS[kind];
  const text = readBytes(join(repo.root, path));
  const old = text === undefined ? undefined : uneditedJob(kind, text);
  if (!asked && old === undefined) return joinPlans();

  const named = sourceIn(old ?? "");
  const source = (asked || !named ? ownSource(repo) : undefined) ?? (named ? { spec: named } : undefined);
  const asksForge = kind === "github" && (config.forge_reviews || needsOrigin(config));
  const job = (kind === "github" ? firstLine(repo) : "") + jobText(kind, { source: source?.spec, asksForge });
  const review = kind === "github" && config.forge_reviews ? planReviewJob(repo, config) : joinPlans();
  const content = text === undefined ? job : await withJob(kind, text, old, job);
  if (content === undefined) {
    const isEnough = /^tgp-verify:|tgp\S* verify\b/m.test(text ?? "") && (!asksForge || /token/.test(text ?? ""));
    const note = `${path} is there already, and was left as it is. Add the job to it yourself:\n${job}`;
    return joinPlans({ changes: [], notes: isEnough ? [] : [note] }, review);
  }
  const notes = content === text ? [] : [sourceNote(source, path), ...(kind === "gitlab" ? pipelineNote(content) : [])];
  return joinPlans({ changes: [planBytes(path, content, REASON)], notes }, review);
}

/** The job as it stands in the file, if that is just as some init wrote it. */
function uneditedJob(kind: CiKind, text: string): string | undefined {
  const found = kind === "github" ? text : GITLAB_JOB.exec(text)?.[0];
  const job = found?.replaceAll("\r\n", "\n").replace(STAGE, "").replace(BIOME_IGNORE, "") ?? "";
  const isCurrent = [false, true].some((asksForge) => job === jobText(kind, { source: sourceIn(job), asksForge }));
  return isCurrent || EARLIER_JOBS.includes(sha256(job).slice(0, 16)) ? found : undefined;
}

/** The file with the job in it. Undefined where that is for a person to do. */
async function withJob(kind: CiKind, text: string, old: string | undefined, job: string): Promise<string | undefined> {
  const asInFile = (added: string): string => added.replaceAll("\n", lineBreakOf(text));
  const inStage = (line = ""): string => job.replace(/^tgp-verify:\n/m, (first) => first + line);
  if (old !== undefined) return text.replace(old, () => asInFile(inStage(STAGE.exec(old.replaceAll("\r", ""))?.[0])));
  if (kind === "github" || /^tgp-verify:|tgp\S* verify\b/m.test(text)) return undefined;

  const { parseAllDocuments } = await import("yaml");
  const extend = (added: string): string => text + asInFile(`${/(^|\n)$/.test(text) ? "" : "\n"}\n${added}`);
  const pipeline = parseAllDocuments(Buffer.from(extend(job), "latin1").toString()).at(-1);
  if (!pipeline?.has("tgp-verify") || pipeline.errors.length > 0) return undefined;
  // A job is in the stage "test" unless it says otherwise, and a pipeline that lists its stages may have no such one.
  const { stages } = pipelineSchema.parse(pipeline.toJS({ maxAliasCount: -1 }));
  const stage = stages.includes("test") ? undefined : stages.find((name) => /^[\w -]+$/.test(name));
  return extend(inStage(stage && `  stage: ${stage}\n`));
}

function planReviewJob(repo: Repository, { commands }: ProjectConfig): SetupPlan {
  if (readBytes(join(repo.root, REVIEW_JOB_PATH)) !== undefined) return joinPlans();
  const note =
    "After a review the job runs signoff's commands on a bare checkout. Set commands.setup to install what they need.";
  return {
    changes: [
      { path: REVIEW_JOB_PATH, content: firstLine(repo) + REVIEW_JOB, reason: "runs the check again after a review" },
    ],
    notes: commands.setup === undefined ? [note] : [],
  };
}

function firstLine({ root }: Repository): string {
  return usesBiome(root) ? BIOME_IGNORE : "";
}

function sourceNote(source: OwnSource | undefined, path: string): string {
  if (!source)
    return `The CI job has to install tgp, and tgp does not know where it was installed from. Set TGP_SOURCE in ${path}, as the comment there says.`;
  const from = source.spec.startsWith("blob:")
    ? "the project's own tarball"
    : `${source.spec}, which it must be able to read with no login`;
  return `The job installs tgp from ${from}. ${source.caveat ?? ""}`.trim();
}

/** GitLab decides `workflow` before any job, so a pipeline can be green with no tgp in it. */
function pipelineNote(text: string): string[] {
  if (!/^["']?(workflow|include)["']?\s*:/m.test(text)) return [];
  return [
    `The "workflow:" rules of ${JOB_PATHS.gitlab}, or of a file that it includes, must admit this, or the job never runs: ` +
      'if: $CI_PIPELINE_SOURCE == "merge_request_event"',
  ];
}
