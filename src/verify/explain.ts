// Says why each path lacks cover.

import { sameEntry } from "../run/change.ts";
import { TgpError } from "../run/errors.ts";
import { lastMark } from "../run/state.ts";
import type { Candidate, Terms } from "./candidate.ts";
import type { Cover } from "./cover.ts";
import type { Library } from "./library.ts";
import { DEEPEN, type Range } from "./range.ts";
import { prerequisite, unfinished, vouch } from "./remedies.ts";
import type { Problem } from "./report.ts";
import type { Distrusted } from "./trust.ts";

export interface Findings {
  range: Range;
  terms: Terms;
  library: Library;
  candidates: readonly Candidate[];
  cover: Cover;
  shallow: boolean;
  /** Whether the path needs cover for a reason other than being protected. */
  isRequired: (path: string) => boolean;
}

/** Each uncovered path has a problem. Where a run is the cause, that run has one too, and it comes first. */
export function explain(paths: readonly string[], findings: Findings): Problem[] {
  const unusable = unusableRuns(findings.library);
  const problems = paths.flatMap((path) => explainPath(path, findings, unusable));
  const distinct = new Map(problems.map((problem) => [problem.message, problem]));
  return [...distinct.values()].sort((a, b) => Number(a.code === "UNCOVERED") - Number(b.code === "UNCOVERED"));
}

/** The named runs that cannot cover anything. They are only warnings where every path has cover. */
export function unusableRuns({ named, records }: Library): Problem[] {
  return named.flatMap((run_id): Problem | [] => {
    const record = records.get(run_id);
    if (!record) {
      const hint = "In the clone where it ran: tgp sync. If it is on the remote already, add --fetch.";
      return { code: "RUN_MISSING", message: `Run ${run_id} is named, but is not in this clone.`, hint, run_id };
    }
    if (record instanceof TgpError) return unreadable(run_id, record);
    if (record.state.status === "done") return [];
    const { words, hint } = unfinished(record.state);
    return { code: "RUN_NOT_DONE", message: `Run ${run_id} ${words}.`, hint, run_id };
  });
}

function explainPath(path: string, findings: Findings, unusable: Problem[]): Problem[] {
  const { cover, terms, library } = findings;
  const withheld = cover.withheld.get(path);
  if (withheld) {
    const chain = [withheld.run, ...withheld.earlier].filter((run) => cover.incomplete.has(run));
    return (chain.length > 0 ? chain : [...cover.incomplete.keys()]).flatMap((run) => leftOut(run, cover));
  }
  const miss = cover.misses.get(path);
  if (miss?.objection) return objected(path, miss.run, miss.objection, findings);

  const touches = (id = ""): boolean => {
    const record = library.records.get(id);
    if (!record || record instanceof TgpError) return library.stated?.get(id)?.some((it) => it.path === path) ?? false;
    return record.state.marks.some(({ diff }) => diff.some((edit) => edit.path === path));
  };
  const damaged = [...library.records].flatMap(([id, record]) =>
    record instanceof TgpError && !library.named.includes(id) && touches(id) ? unreadable(id, record) : [],
  );
  const suspect = miss?.run ?? suspectFor(path, findings, touches);
  // A cause without a step of its own, such as an aborted run, explains only what nothing else does.
  const causes = [...unusable, ...damaged]
    .filter(({ hint }) => hint !== "" || !suspect)
    .map((cause) => ({ ...cause, hint: cause.hint || vouch(path, findings) }));
  const cause = causes.find(({ run_id }) => touches(run_id)) ?? causes[0];
  if (cause) return [...causes, uncovered(path, "is covered by no finished run", cause.hint, cause.run_id)];
  if (suspect) return suspected(path, suspect, findings);

  const hint = vouch(path, findings);
  const message = `${path} is protected, and no person approved this content.`;
  return [
    ...(terms.isProtected(path) ? [{ code: "APPROVAL_MISSING", message, hint, path } as const] : []),
    ...(findings.isRequired(path) ? [unclaimed(path, hint, findings)] : []),
  ];
}

/** No finished or named run has to do with the path. An open one that changed it may only need to be finished. */
function unclaimed(path: string, vouching: string, { library, terms }: Findings): Problem {
  const found = terms.ground.at(path);
  const edits = library.openEditsOf(path);
  const same = edits.find(({ to }) => sameEntry(to, found.to));
  const { state } = same ?? edits.find(({ base }) => sameEntry(base, found.base)) ?? {};
  if (!state) return uncovered(path, "was changed outside any run", vouching);
  const { words, hint } = unfinished(state);
  // Other content may be that run's later work, or someone else's edit to the same file.
  const otherwise = same ? "" : `. If this is other work, ${vouching.replace(/^./, (first) => first.toLowerCase())}`;
  return uncovered(path, `was changed by run ${state.id}, which ${words}`, hint + otherwise, state.id);
}

/** The finished run that the path most likely belongs to. An unnamed one must have started from the same content. */
function suspectFor(path: string, findings: Findings, touches: (id: string) => boolean): Candidate | undefined {
  const { candidates, library, cover, terms } = findings;
  const reaching = candidates.filter((run) => run.reaches(path));
  const involved = reaching.filter((run) => library.named.includes(run.id) || cover.used.has(run));
  const fromHere = (run: Candidate): boolean => {
    const claim = run.claims?.get(path);
    return claim ? sameEntry(claim.base, terms.ground.at(path).base) : !run.claims && touches(run.id);
  };
  return involved.find(({ id }) => touches(id)) ?? involved[0] ?? reaching.find(fromHere);
}

function suspected(path: string, run: Candidate, findings: Findings): Problem[] {
  const { id, claims } = run;
  const objection = run.objection(path);
  if (objection && objection.code !== "APPROVAL_MISSING") return objected(path, run, objection, findings);
  if (!claims) {
    const base = lastMark(run.state).base?.slice(0, 12);
    const hint = findings.shallow ? DEEPEN : vouch(path, findings);
    return [
      uncovered(path, `cannot be judged: run ${id} was made on commit ${base}, which this clone lacks`, hint, id),
    ];
  }
  const claim = claims.get(path);
  if (claim && (!claim.own || findings.cover.misses.has(path))) {
    return [uncovered(path, `was changed before run ${id} started, and by no valid run`, vouch(path, findings), id)];
  }
  const hint = `Put the branch's files through its gates: tgp recheck ${id}. Once it is done, push it: tgp sync`;
  if (!claim) return [uncovered(path, `is not part of what run ${id} changed`, hint, id)];
  const moved = !sameEntry(claim.base, findings.terms.ground.at(path).base);
  if (!moved) return [uncovered(path, `is not as run ${id} left it`, hint, id)];
  const why = `is not a clean merge of run ${id}'s version with the trunk's later edit`;
  return [uncovered(path, why, `Check that the trunk's edit was not lost. ${hint}`, id)];
}

function objected(path: string, { id }: Candidate, { code, reason }: Distrusted, findings: Findings): Problem[] {
  const hint = `${prerequisite(code, findings.range)}${vouch(path, findings)}`;
  if (code === "APPROVAL_MISSING") {
    return [{ code, message: `${path} is protected, and run ${id} ${reason}`, hint, path, run_id: id }];
  }
  return [
    { code, message: `Run ${id} ${reason}`, hint, run_id: id },
    uncovered(path, "is covered by no valid run", hint, id),
  ];
}

function leftOut(run: Candidate, { incomplete }: Cover): Problem[] {
  const { id, claims } = run;
  return (incomplete.get(run) ?? []).map((path) => ({
    code: "LEFT_OUT",
    message: claims?.get(path)?.own
      ? `${path} was changed by run ${id}, but that edit is not in this change.`
      : `${path} had an edit while the gates of run ${id} ran, but that edit is not in this change.`,
    hint: `Commit it as the run left it. If it is to stay out, undo it in the worktree, then: tgp recheck ${id}`,
    path,
    run_id: id,
  }));
}

function unreadable(run_id: string, error: TgpError): Problem {
  const hint = error.code === "FORMAT_TOO_NEW" ? error.hint : "";
  return { code: "RUN_CORRUPT", message: `Run ${run_id}: ${error.message}`, hint, run_id };
}

function uncovered(path: string, why: string, hint: string, run_id?: string): Problem {
  return { code: "UNCOVERED", message: `${path} ${why}.`, hint, path, run_id };
}
