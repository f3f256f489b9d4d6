// Says why each path lacks cover.
import { runChange, sameEntry } from "../../run/change.ts";
import { TgpError } from "../../run/errors.ts";
import { waitsForMerge } from "../../run/rules/merge-points.ts";
import { lastMark, type RunState } from "../../run/state.ts";
import type { Candidate, Requirements } from "../cover/candidate.ts";
import type { Cover } from "../cover/cover.ts";
import type { Match } from "../cover/matcher.ts";
import type { Distrusted } from "../policy/trust.ts";
import { DEEPEN } from "../range.ts";
import type { LoadedRuns } from "../runs/loaded-runs.ts";
import { refusedRunHint, thenSync, uncoveredHint, unfinished } from "./remedies.ts";
import type { Problem } from "./report.ts";

export interface CoverSearch extends Requirements {
  loaded: LoadedRuns;
  candidates: readonly Candidate[];
  cover: Cover;
  shallow: boolean;
  /** Whether this clone saw the run worked on the change's branch. */
  wasWorkedHere: (id: string) => boolean;
  /** Whether the path needs cover for a reason other than being protected. */
  isRequired: (path: string) => boolean;
  uncommitted?: readonly string[];
}

/** Each uncovered path has a problem. Where a run is the cause, that run has one too, and it comes first. */
export function explain(paths: readonly string[], search: CoverSearch): Problem[] {
  const unusable = unusableRuns(search);
  const problems = paths.flatMap((path) => explainPath(path, search, unusable));
  const distinct = new Map(problems.map((problem) => [problem.message, problem]));
  return [...distinct.values()].sort((a, b) => Number(a.code === "UNCOVERED") - Number(b.code === "UNCOVERED"));
}

/** The named runs that cannot cover anything. They are only warnings where every path has cover. */
export function unusableRuns(search: CoverSearch): Problem[] {
  const { named, records } = search.loaded;
  return named.flatMap((run_id): Problem | [] => {
    const record = records.get(run_id);
    if (!record) {
      // The pre-push hook has looked on the remote already.
      const fetch = search.pushedBy ? "" : "Add --fetch to look for it on the remote. ";
      const hint = `${fetch}If it has not been pushed, send it from the clone where it ran: tgp sync`;
      return {
        code: "RUN_MISSING",
        message: `Run ${run_id} is not in this clone, though the change names it.`,
        hint,
        run_id,
      };
    }
    if (record instanceof TgpError) return unreadable(run_id, record);
    if (record.state.status === "done" || waitsForMerge(record.state)) return [];
    const { words, hint } = unfinished(record.state, search);
    return { code: "RUN_NOT_DONE", message: `Run ${run_id} ${words}.`, hint, run_id };
  });
}

function explainPath(path: string, search: CoverSearch, unusable: Problem[]): Problem[] {
  const { cover, loaded } = search;
  const withheld = cover.withheld.get(path);
  if (withheld) return leftOut(path, withheld, search);
  const miss = cover.misses.get(path);
  if (miss?.objection) return objected(path, miss.run, miss.objection, search);

  const touches = (id = ""): boolean => {
    const record = loaded.records.get(id);
    if (!record || record instanceof TgpError) return loaded.stated.get(id)?.some((it) => it.path === path) ?? false;
    return record.state.marks.some(({ diff }) => diff.some((edit) => edit.path === path));
  };
  const damaged = [...loaded.records].flatMap(([id, record]) =>
    record instanceof TgpError && !loaded.named.includes(id) && touches(id) ? unreadable(id, record) : [],
  );
  const suspect = miss?.run ?? runToRecheck(path, search);
  // A recheck that some other branch has opened is no business of this one's.
  const isElsewhere = (id = ""): boolean => suspect !== undefined && suspect.id !== id && !!reopenedRun(id, loaded);
  // A cause that has no hint, such as an aborted run, is named only if no other run explains the path.
  const causes = [...unusable, ...damaged]
    .filter(({ hint, run_id }) => (hint !== "" || !suspect) && !isElsewhere(run_id))
    .map((cause) => ({ ...cause, hint: cause.hint || uncoveredHint(path, search) }));
  const cause = causes.find(({ run_id }) => touches(run_id)) ?? causes[0];
  if (cause) return [...causes, uncovered(path, "is covered by no finished run", cause.hint, cause.run_id)];
  if (suspect) return suspected(path, suspect, search);

  const hint = uncoveredHint(path, search);
  const message = `${path} is protected, and no person approved this content.`;
  return [
    ...(search.isProtected(path) ? [{ code: "APPROVAL_MISSING", message, hint, path } as const] : []),
    ...(search.isRequired(path) ? [unclaimed(path, hint, search)] : []),
  ];
}

/** No finished or named run has to do with the path. An open one that changed it may only need to be finished. */
function unclaimed(path: string, otherWay: string, search: CoverSearch): Problem {
  const { state, same } = openRunFor(path, search) ?? {};
  if (!state) return uncovered(path, "was changed outside any run", otherWay);
  const { words, hint } = unfinished(state, search);
  // Other content may be that run's later work, or an edit by hand to the same file.
  const otherwise = same ? "" : `. If this is other work, ${otherWay.replace(/^./, (first) => first.toLowerCase())}`;
  return uncovered(path, `was changed by run ${state.id}, which ${words}`, hint + otherwise, state.id);
}

function suspected(path: string, run: Candidate, search: CoverSearch): Problem[] {
  const { id, edits } = run;
  const objection = run.objection(path);
  if (objection && objection.code !== "APPROVAL_MISSING") return objected(path, run, objection, search);
  if (!edits) {
    const base = lastMark(run.state).base?.slice(0, 12);
    const hint = search.shallow ? DEEPEN : uncoveredHint(path, search);
    return [
      uncovered(path, `cannot be judged: run ${id} was made on commit ${base}, which this clone lacks`, hint, id),
    ];
  }
  const edit = edits.get(path);
  const { trunkView } = search;
  const found = trunkView.at(path);
  if (edit && (edit.own ? search.cover.misses.has(path) : search.contents.fit(edit, found))) {
    return [
      uncovered(path, `was changed before run ${id} started, and by no valid run`, uncoveredHint(path, search), id),
    ];
  }
  const reopened = reopenedRun(id, search.loaded);
  if (reopened) {
    const { words, hint } = unfinished(reopened, search);
    return [uncovered(path, `waits for the recheck of run ${id}, which ${words}`, hint, id)];
  }
  // The worktree may hold the very version that passed, and then a recheck would find nothing to do.
  const hint = search.uncommitted?.includes(path)
    ? "The file has edits that are not committed. Commit them, then: tgp verify"
    : thenSync(`Put the branch's files through its gates: tgp recheck ${id}`, search);
  if (!edit) return [uncovered(path, `is not part of what run ${id} changed`, hint, id)];
  if (sameEntry(edit.base, found.base) || (edit.start && sameEntry(edit.start.to, found.base))) {
    return [uncovered(path, `differs from the version that run ${id} checked`, hint, id)];
  }
  const why = `is not a clean merge of run ${id}'s version with the base's later edit`;
  // A recheck measures from the trunk, so against another base it would find nothing to do.
  const step = sameEntry(edit.to, found.to) && !trunkView.leavesTrunk() ? uncoveredHint(path, search) : hint;
  return [uncovered(path, why, `Check that the base's edit was not lost. ${step}`, id)];
}

function objected(path: string, { id }: Candidate, { code, reason }: Distrusted, search: CoverSearch): Problem[] {
  const hint = refusedRunHint(code, path, search);
  if (code === "APPROVAL_MISSING") {
    return [{ code, message: `${path} is protected, and run ${id} ${reason}`, hint, path, run_id: id }];
  }
  return [
    { code, message: `Run ${id} ${reason}`, hint, run_id: id },
    uncovered(path, "is covered by no valid run", hint, id),
  ];
}

function leftOut(covered: string, match: Match, search: CoverSearch): Problem[] {
  const { incomplete } = search.cover;
  const chain = [match.run, ...match.earlier, ...match.beneath].filter((run) => incomplete.has(run));
  if (!match.run.named && !search.wasWorkedHere(match.run.id)) {
    const hint = uncoveredHint(covered, search);
    if (openRunFor(covered, search)) return [unclaimed(covered, hint, search)];
    const why = `is the version that run ${match.run.id} checked, but the rest of that run's work is not in this change`;
    return [uncovered(covered, why, hint)];
  }
  const { id } = runToRecheck(covered, search) ?? match.run;
  const reopened = reopenedRun(id, search.loaded);
  const step = `Commit it as the run left it. If it is to stay out, undo it in the worktree, then: tgp recheck ${id}`;
  return (chain.length > 0 ? chain : [...incomplete.keys()]).flatMap((run) =>
    (incomplete.get(run) ?? []).map((path) => ({
      code: "LEFT_OUT",
      message: run.edits?.get(path)?.own
        ? `${path} was changed by run ${run.id}, but that edit is not in this change.`
        : `${path} had an edit while the gates of run ${run.id} ran, but that edit is not in this change.`,
      hint: reopened ? unfinished(reopened, search).hint : step,
      path,
      run_id: run.id,
    })),
  );
}

function reopenedRun(id: string, { records }: LoadedRuns): RunState | undefined {
  const record = records.get(id);
  return record && !(record instanceof TgpError) && record.state.reopened_from ? record.state : undefined;
}

function unreadable(run_id: string, error: TgpError): Problem {
  const hint = error.code === "FORMAT_TOO_NEW" ? error.hint : "";
  return { code: "RUN_CORRUPT", message: `Run ${run_id}: ${error.message}`, hint, run_id };
}

function uncovered(path: string, why: string, hint: string, run_id?: string): Problem {
  return { code: "UNCOVERED", message: `${path} ${why}.`, hint, path, run_id };
}

/**
 * The newest of the change's own finished runs whose recheck would take the path in. In a stack, that is the top one.
 * A hint never names someone else's run, even if that touched the same file.
 */
function runToRecheck(path: string, search: CoverSearch): Candidate | undefined {
  const { candidates, contents, trunkView } = search;
  const latest = candidates.filter(({ id }, index) => candidates[index - 1]?.id !== id);
  const own = latest.filter((run) => run.reaches(path) && isOwn(run, search));
  own.sort((a, b) => Date.parse(b.state.created_at) - Date.parse(a.state.created_at));
  const takesIn = (run: Candidate): boolean => {
    const edit = run.edits?.get(path);
    const layUnder = edit && !edit.own && contents.fit(edit, trunkView.at(path));
    return !layUnder && (run.objection(path)?.code ?? "APPROVAL_MISSING") === "APPROVAL_MISSING";
  };
  return own.find(takesIn) ?? own[0];
}

/** The change's open run that has edited the path. `same` says that it left this very content. */
function openRunFor(path: string, search: CoverSearch): { state: RunState; same: boolean } | undefined {
  const { loaded, range, wasWorkedHere } = search;
  const open = loaded.open().flatMap((state) => {
    const change = runChange(state.marks);
    const held = change.filter(
      ({ path, to }) => range.changes.has(path) && sameEntry(range.changes.get(path)?.to ?? null, to),
    );
    const isWhole = held.length > 0 && change.every(({ path }) => range.changes.has(path));
    if (!change.some((edit) => edit.path === path) || !(isWhole || wasWorkedHere(state.id))) return [];
    return { state, same: held.some((edit) => edit.path === path) };
  });
  return open.find(({ same }) => same) ?? open[0];
}

function isOwn(run: Candidate, { range, cover, contents, trunkView, wasWorkedHere }: CoverSearch): boolean {
  if (!run.edits) return run.named || wasWorkedHere(run.id);
  const made = [...run.edits].filter(([, { own }]) => own);
  const here = made.filter(([path]) => range.changes.has(path));
  // A recheck refuses a branch on which none of the run's files is changed.
  if (run.named) return here.length > 0 || made.length === 0;

  const isHeld = (): boolean =>
    here.length === made.length && here.some(([path, edit]) => contents.shows(trunkView.at(path), edit));
  // A branch's name may be used again for later work.
  const fromHere = here.some(([path, { base }]) => sameEntry(base, trunkView.at(path).base));
  if (!cover.used.has(run) && !(fromHere && wasWorkedHere(run.id)) && !isHeld()) return false;
  return here.some(([path, edit]) => !run.wasMerged(path, edit));
}
