// Is the change being merged the change that passed the gates? The pre-push hook and CI both ask here.

import type { Repository } from "../git/repository.ts";
import { orError, TgpError } from "../run/errors.ts";
import { remembered } from "../run/maps.ts";
import { markAt } from "../run/state.ts";
import { counted, listed } from "../run/text.ts";
import { worktreeRuns } from "../store/local.ts";
import type { Env } from "../system/environment.ts";
import { CONFIG_PATH } from "../workflow/config-defaults.ts";
import { branchOfRun } from "../worktree/run-branch.ts";
import { pathDigest } from "../worktree/set-aside.ts";
import type { Requirements } from "./cover/candidate.ts";
import { Contents } from "./cover/contents.ts";
import type { Cover } from "./cover/cover.ts";
import { TrunkView } from "./cover/trunk-view.ts";
import type { Fetcher } from "./fetch.ts";
import { findCover } from "./find-cover.ts";
import type { Forge } from "./forge/forge.ts";
import { type Policy, readPolicy } from "./policy/policy.ts";
import { type Origin, protectionFor, rulesFor } from "./policy/rules.ts";
import { isShallow, pathsOfCommits, type Range, readRange, resolveEnds } from "./range.ts";
import { type CoverSearch, explain, unusableRuns } from "./report/explain.ts";
import { type FoundHere, type ReportFindings, reportFindings } from "./report/findings.ts";
import { reportRun, type VerifyReport } from "./report/report.ts";
import type { RerunRequest } from "./rerun.ts";
import { assertRunNames, LoadedRuns } from "./runs/loaded-runs.ts";

export interface VerifyRequest extends Origin {
  /** Null where there is nothing to merge into. */
  base: string | null;
  head: string;
  /** Runs to try first, beside those that the commits name. */
  runs?: string[];
  rerun?: RerunRequest;
  /** Brings what the clone lacks. Each step is taken only when it is needed. */
  source?: Fetcher;
  /** By default, whatever this clone has counts. */
  canFetch?: Requirements["canFetch"];
  pushedBy?: Requirements["pushedBy"];
  /** The paths that the worktree has edited since the head. They change a hint, never the verdict. */
  uncommitted?: readonly string[];
  /** Set in a GitHub job that is about a pull request. */
  forge?: Forge;
  env: Env;
}

export async function verify(repo: Repository, request: VerifyRequest): Promise<VerifyReport> {
  assertRunNames(request.runs ?? []);
  const contents = new Contents(repo);
  try {
    const read = (): Range => readRange(repo, resolveEnds(repo, request.base, request.head), contents);
    let range = orError(read);
    while (range instanceof TgpError) {
      if (range.code !== "NOT_FOUND" || !(await request.source?.deepen())) throw range;
      range = orError(read);
    }
    return await verdictOn(repo, request, range, contents);
  } finally {
    contents.close();
  }
}

async function verdictOn(
  repo: Repository,
  request: VerifyRequest,
  range: Range,
  contents: Contents,
): Promise<VerifyReport> {
  const rerunner = request.rerun && (await import("./rerun.ts"));
  const clutter = rerunner?.checkCheckout(repo, range.head, request.rerun?.testMerge) ?? [];
  const requirements = requirementsOf(repo, request, range, contents);
  const { policy } = requirements;
  const { adoption, needed, isRequired } = demandOn(repo, requirements);

  const given = request.runs ?? [];
  if (given.length + range.named.length > 0) await request.source?.runs([...given, ...range.named]);
  const loaded = new LoadedRuns(repo, given, range.named);
  const leads = { recent: worktreeRuns(repo) ?? [], time: range.authored };
  const { candidates, result } = await findCover(needed, loaded, leads, requirements, request.source);
  const lacking = needed.filter((path) => !result.matched.has(path));
  const shallow = lacking.length > 0 && isShallow(repo);
  const wasWorkedHere = (id: string): boolean => !!request.branch && branchOfRun(repo, id) === request.branch;
  const { uncommitted } = request;
  const search = {
    ...requirements,
    loaded,
    candidates,
    cover: result,
    shallow,
    isRequired,
    wasWorkedHere,
    uncommitted,
  };
  const problems = explain(lacking, search);
  // Once merged, a policy that cannot be read would fail every later change, its own repair included.
  if (problems.length === 0 && [...range.changes.keys()].some((path) => /^\.tgp(\/|$)/.test(path))) {
    readPolicy(repo, range.head);
  }

  // Where several of its completions are used, a run is shown by the latest.
  const used = new Map(
    candidates
      .filter((run) => result.used.has(run))
      .map(({ id, record }) => [id, record] as const)
      .reverse(),
  );
  const shown = new Set([
    ...loaded.named,
    ...[...used.keys()].reverse(),
    ...problems.flatMap(({ run_id }) => run_id ?? []),
  ]);
  const explained = new Set(problems.map(({ message }) => message));
  const findings = (here?: FoundHere): ReportFindings =>
    reportFindings([...used.values()], (path) => requirements.trunkView.at(path).to, here);
  let report: VerifyReport = {
    ok: problems.length === 0,
    ...findings(),
    base: range.base,
    head: range.head,
    runs: [...shown].flatMap((id) => {
      const record = used.get(id) ?? loaded.records.get(id);
      if (!record || record instanceof TgpError) return [];
      return reportRun(record, used.has(id), policy.config.approvals === "signed");
    }),
    paths: needed.map((path) => {
      const match = result.matched.get(path);
      return { path, run_id: match?.run.id ?? null, how: match?.how ?? "uncovered" };
    }),
    exempt: range.changes.size - needed.length,
    problems,
    warnings: [
      ...(range.changes.size === 0 ? ["Nothing was checked: the head changes nothing against the base."] : []),
      ...(adoption ? [`This change adopts tgp by adding ${CONFIG_PATH}, so it was not checked. Review it whole.`] : []),
      ...unusableRuns(search).flatMap(({ message }) => (explained.has(message) ? [] : message)),
      ...cautions(result, !rerunner),
      ...clutter,
    ],
  };
  const place = { repo, env: request.env };
  if (!report.ok && request.forge) {
    const { askForge } = await import("./forge/cover-by-review.ts");
    report = await askForge(place, report, { requirements, forge: request.forge, findings });
  }
  if (!rerunner || !request.rerun) return report;
  // The change's own code runs last, when it can no longer alter what was read.
  const again = await rerunner.rerun(place, [...result.used], requirements, request.rerun);
  return {
    ...report,
    // A review's gates have just judged the whole change, which the runs' did not.
    ...(!report.review && findings({ results: again.results })),
    rerun: again.rerun,
    ok: report.ok && again.problems.length === 0,
    problems: [...report.problems, ...again.problems],
  };
}

interface Demand {
  /** The change adds the config to a base that has none, and needs no cover. */
  adoption: boolean;
  /** The paths that need cover. */
  needed: string[];
  isRequired: CoverSearch["isRequired"];
}

function demandOn(repo: Repository, requirements: Requirements): Demand {
  const { range } = requirements;
  const adoption = !requirements.policy.hasConfig && range.changes.get(CONFIG_PATH)?.from === null;
  const changed = adoption ? [] : [...range.changes.keys()];
  const ruled = new Set(changed.filter((path) => requirements.rules(path).length > 0));
  // What a commit that names a run changed needs cover too. Git is asked only if that could add a path.
  const trailed = ruled.size < changed.length ? pathsOfCommits(repo, range.namingCommits) : ruled;
  const isRequired = (path: string): boolean => ruled.has(path) || trailed.has(path);
  return { adoption, needed: changed.filter((path) => isRequired(path) || requirements.isProtected(path)), isRequired };
}

function requirementsOf(repo: Repository, origin: VerifyRequest, range: Range, contents: Contents): Requirements {
  const policy = readPolicy(repo, range.base);
  const trunkView = new TrunkView(repo, range, contents, policy.config.trunk);
  const policies = new Map<string, Policy | TgpError>();
  return {
    policy,
    earlier: ({ marks }) =>
      [...new Set([range.mergeBase, markAt(marks, 0).base])].flatMap((commit) => {
        if (commit === null || commit === range.base || !trunkView.isMerged(commit)) return [];
        const earlier = remembered(policies, commit, () => orError(() => readPolicy(repo, commit)));
        return earlier instanceof TgpError ? [] : earlier;
      }),
    rules: rulesFor(policy.config, origin),
    range,
    contents,
    isProtected: protectionFor(policy.config, origin),
    trunkView,
    canFetch: origin.canFetch ?? (() => true),
    pushedBy: origin.pushedBy,
  };
}

function cautions({ used, reworked }: Cover, onRecordAlone: boolean): string[] {
  const warnings: string[] = [];
  for (const run of used) {
    const trust = run.trust();
    if ("code" in trust) {
      warnings.push(`Run ${run.id} followed the change's own config, so it covers only approved files in .tgp/.`);
    } else if (trust.outdated) {
      warnings.push(`Run ${run.id} followed the trunk's workflow and config of its time, which have changed since.`);
    }
    const taken = new Set([...(run.edits?.keys() ?? [])].map((path) => pathDigest(run.id, path)));
    const aside = new Set(run.state.set_aside.filter((digest) => !taken.has(digest))).size;
    if (onRecordAlone && aside > 0) {
      warnings.push(
        `Run ${run.id} had ${counted(aside, "untracked file")} beside its change, which its gates could see. To test the change alone, add --rerun.`,
      );
    }
  }
  if (reworked.size > 0) warnings.push(`Changed after the run, and under no rule: ${listed([...reworked])}.`);
  return [...new Set(warnings)];
}
