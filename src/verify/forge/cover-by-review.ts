// With `forge_reviews`, a pull request's approving review and signoff's gates cover what no run does.
import type { Place } from "../../evaluation/placeholder-values.ts";
import { type Reviews, readReviews } from "../../github/reviews.ts";
import { isInGitConfig } from "../../github/token.ts";
import { awaitOrError, type Refusal, TgpError } from "../../run/errors.ts";
import type { GateResult } from "../../run/events.ts";
import { quorumsOfGates, quorumsOfOwners, tallyText, unmet } from "../../run/rules/approvers.ts";
import { passed } from "../../run/state.ts";
import { listed } from "../../run/text.ts";
import { matchGlobs } from "../../system/globs.ts";
import { sha256 } from "../../system/hashes.ts";
import { CONFIG_PATH } from "../../workflow/config-defaults.ts";
import type { Requirements } from "../cover/candidate.ts";
import { readPolicy, workflowsWithId } from "../policy/policy.ts";
import { needsOrigin } from "../policy/rules.ts";
import type { FoundHere, ReportFindings } from "../report/findings.ts";
import { type Problem, reportGate, type VerifyReport } from "../report/report.ts";
import { checkCheckout } from "../rerun.ts";
import { baseOfCheckout } from "../rerun-tests.ts";
import type { Forge } from "./forge.ts";
import { runSignoffGates, type Signoff, signoffGates } from "./signoff-gates.ts";

interface Change {
  requirements: Requirements;
  forge: Forge;
  /** Those of the runs that cover the rest, with what the job found. */
  findings: (here: FoundHere) => ReportFindings;
}

/** For a report that has failed. */
export async function askForge(place: Place, report: VerifyReport, change: Change): Promise<VerifyReport> {
  const { config } = change.requirements.policy;
  if (config.forge_reviews) return coverByReview(place, report, change);
  const { access, queued } = change.forge;
  if (!queued || !needsOrigin(config) || !("code" in access)) return report;
  return warned(
    report,
    `The request's author and branch are not known, so they exempt nothing. ${access.message} ${access.hint}`,
  );
}

/** Gives the report back as a pass, or with what a review still lacks as its first problem. */
async function coverByReview(place: Place, report: VerifyReport, change: Change): Promise<VerifyReport> {
  const { requirements, forge } = change;
  const { range } = requirements;
  const lacking = report.paths.filter(({ how }) => how === "uncovered").map(({ path }) => path);
  const [found] = workflowsWithId(requirements.policy, "signoff");
  const names = ["signoff", found?.file.name];
  const rules = lacking.flatMap(requirements.rules);
  if (!found || !range.mergeBase || rules.some(({ workflows }) => workflows?.every((id) => !names.includes(id)))) {
    return warned(report, "A review cannot cover this change: the base accepts no signoff for it.");
  }
  const signoff = {
    workflow: found.workflow,
    config: requirements.policy.config,
    base: baseOfCheckout(place.repo, range.head, range.mergeBase),
    changed: [...range.changes.keys()],
  };
  const approvals = await awaitOrError(approvalsOf(place, forge, signoff, lacking));
  if (approvals instanceof TgpError) return { ...report, problems: [reviewMissing(approvals), ...report.problems] };

  readPolicy(place.repo, range.head);
  const clutter = checkCheckout(place.repo, range.head, forge.testMerge);
  // Only now does the change's own code run: before a person has approved it, it could forge this very verdict.
  const { results, moved } = await runSignoffGates(place, signoff, forge.signal);
  const problems = results.filter((result) => passed(result) === false).map((result) => gateFailed(result, signoff));
  if (moved.length > 0) problems.push(rewritten(moved));
  const word = acceptanceWord(range.head, results);
  const acceptedBy = [...approvals].find(([, body]) => word && body.includes(word))?.[0];
  if (word && !acceptedBy) problems.push(unaccepted(word));
  const review = { approvers: [...approvals.keys()], gates: results.map(reportGate) };
  const reviewed = { ...report, ...change.findings({ results, acceptedBy }), review, problems };
  if (problems.length > 0) return reviewed;
  const paths = report.paths.map((path) => (path.how === "uncovered" ? { ...path, how: "review" as const } : path));
  return { ...reviewed, ok: true, paths, warnings: [...new Set([...report.warnings, ...clutter])] };
}

async function approvalsOf(
  { repo }: Place,
  { access }: Forge,
  signoff: Signoff,
  lacking: string[],
): Promise<Reviews["approvals"]> {
  if ("code" in access) throw TgpError.from(access);
  if (isInGitConfig(repo, access.token)) {
    const message = "The checkout left the job's token in git's config, where the change's commands could read it.";
    throw new TgpError("FORBIDDEN", message, "Give the job's checkout step this input: persist-credentials: false");
  }
  const reviews = await readReviews(access.api, access.request);
  const fault = faultOf(reviews, signoff, lacking, access.request.head.slice(0, 12));
  if (fault === undefined) return reviews.approvals;
  const hint =
    "With no clone: someone with write access, other than the author, approves it on GitHub. Then the job runs again.";
  throw new TgpError("FORBIDDEN", [fault, ...reviews.ignored].join(" "), hint);
}

function faultOf(
  { approvals, objectors }: Reviews,
  signoff: Signoff,
  lacking: string[],
  head: string,
): string | undefined {
  if (objectors.length > 0) return `${listed(objectors)} asked for changes, and has not approved since.`;
  const owners = quorumsOfOwners(signoff.config.owners, lacking, matchGlobs);
  const short = unmet([...quorumsOfGates(signoffGates(signoff)), ...owners], [...approvals.keys()]);
  if (short.length > 0) return `Commit ${head} has ${short.map(tallyText).join("; and ")}.`;
  return approvals.size > 0 ? undefined : `Commit ${head} has no approving review.`;
}

/** The review came before the gates ran, so it accepts their concerns only by quoting a word that stands for them. */
function acceptanceWord(head: string, results: GateResult[]): string | undefined {
  const concerns = results.flatMap(({ concerns = [] }) => concerns.map(({ kind, item }) => `${kind} ${item}`));
  return concerns.length > 0 ? `tgp-accept-${sha256([head, ...concerns.sort()].join("\n")).slice(0, 8)}` : undefined;
}

function rewritten(paths: string[]): Problem {
  const message = `Signoff's commands rewrote ${listed(paths)}, so what they tested is not what is committed.`;
  return { code: "RERUN_FAILED", message, hint: "Commit what they wrote, and have the new commit approved." };
}

function unaccepted(word: string): Problem {
  const message = "The change is approved, but signoff's gates raise concerns that the reviewer was not shown.";
  return { code: "REVIEW_MISSING", message, hint: `To accept them, approve again with this in the review: ${word}` };
}

function warned(report: VerifyReport, warning: string): VerifyReport {
  return { ...report, warnings: [...report.warnings, warning] };
}

function reviewMissing({ message, hint }: Refusal): Problem {
  return { code: "REVIEW_MISSING", message, hint };
}

function gateFailed(result: GateResult & { output?: string }, { config }: Signoff): Problem {
  const setup = ` If the job lacks the project's dependencies, merge a command that installs them: commands.setup in ${CONFIG_PATH}.`;
  return {
    code: "RERUN_FAILED",
    message: `The change is approved, but signoff's gate "${result.label}" fails (${listed(reportGate(result).evidence)}).`,
    hint: `Fix the change, and have the new commit approved.${config.commands.setup === undefined ? setup : ""}`,
    output: result.output,
  };
}
