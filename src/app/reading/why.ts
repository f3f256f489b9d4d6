// Which run is behind a line, a file or a commit. It tells what the record holds; only `verify` judges it.
import type { Repository } from "../../git/repository.ts";
import type { StandingConcern } from "../../run/concerns.ts";
import type { RunEvent } from "../../run/events.ts";
import { findingsOf } from "../../run/findings.ts";
import { RECHECK, unlockedTasks } from "../../run/state.ts";
import type { AgentCount } from "../../run/views/credit.ts";
import { type RunSummary, summarize } from "../../run/views/summary.ts";
import { type Override, tally } from "../../run/views/tally.ts";
import { Contents } from "../../verify/cover/contents.ts";
import { isShallow, readRange } from "../../verify/range.ts";
import { type Caller, openContext } from "../call/context.ts";
import type { Input } from "../table/commands.ts";
import { type Found, type How, runsBehind } from "./why-runs.ts";
import { type Commit, commitFor, type Subject } from "./why-target.ts";

type Decided = { task: string; by: string; at: string; note: string; signed: boolean };

export interface RunBehind extends RunSummary {
  how: How;
  /** Those of the asked paths that it accounts for. */
  paths: string[];
  proving_tests: string[];
  /** What the agent said of each task that it finished, in order. In a bug fix, that is the cause. */
  reports: { task: string; result: string }[];
  approvals: Decided[];
  rejections: Decided[];
  overrides: Override[];
  concerns: StandingConcern[];
  agents: AgentCount[];
}

export interface Why extends Pick<Subject, "path" | "line"> {
  /** Null for a line or a file that is not committed. */
  commit: Omit<Commit, "parent"> | null;
  runs: RunBehind[];
  /** The asked paths whose content is no finished run's. */
  unexplained: string[];
  warnings?: string[];
}

export async function why(caller: Caller, input: Input<"why">): Promise<Why> {
  const { repo, cwd } = openContext(caller).context;
  const { commit: found, path, line, pathThen } = commitFor(repo, cwd, input.target);
  if (!found) return { path, line, commit: null, runs: [], unexplained: path ? [path] : [] };
  const { parent, ...commit } = found;
  const contents = new Contents(repo);
  try {
    const range = readRange(repo, { base: parent, head: commit.id, mergeBases: parent ? [parent] : [] }, contents);
    const isAsked = (changed: string): boolean =>
      !pathThen || changed === pathThen || changed.startsWith(`${pathThen}/`);
    const changes = [...range.changes.values()].filter((change) => isAsked(change.path));
    const { runs, unexplained, missing } = await runsBehind(repo, {
      commit: found,
      changes,
      named: range.named,
      contents,
    });
    const warnings = [...missing.map(missingWarning), ...shallowWarning(repo, found)];
    return {
      path,
      line,
      commit,
      runs: runs.map(described),
      unexplained,
      warnings: warnings.length > 0 ? warnings : undefined,
    };
  } finally {
    contents.close();
  }
}

function described({ run: { state, events }, how, paths }: Found): RunBehind {
  const { overrides, agents } = tally(events, state);
  const decided = (...types: RunEvent["type"][]): Decided[] =>
    events.flatMap((event) => {
      if (!("asked" in event) || !types.includes(event.type)) return [];
      const { task, by, at, note, signature } = event;
      return { task, by: by.name, at, note, signed: signature !== undefined };
    });
  return {
    ...summarize(state),
    how,
    paths,
    proving_tests: findingsOf(state).tests?.proved ?? [],
    reports: unlockedTasks(state).flatMap(({ id, report }) =>
      report && id !== RECHECK ? { task: id, result: report.result } : [],
    ),
    approvals: decided("approval_given", "approved"),
    rejections: decided("rejected"),
    overrides,
    concerns: findingsOf(state).concerns,
    agents,
  };
}

function missingWarning(id: string): string {
  return `The record names run ${id}, which this clone lacks or cannot read. Get the remote's runs: tgp sync`;
}

function shallowWarning(repo: Repository, { parent }: Commit): string[] {
  if (parent !== null || !isShallow(repo)) return [];
  return ["This clone's history ends at that commit, so the change may be older. Get the rest: git fetch --unshallow"];
}
