// How driven runs ended, as a person reads it.
import type { Batch, BatchRow, Driven } from "../../driver/outcome.ts";
import { counted, dollars, duration, listed, oneLine } from "../../run/text.ts";
import { addUsage, NO_USAGE, type Usage } from "../../run/views/spend.ts";
import { columns } from "../columns.ts";
import { paragraphs } from "../paragraphs.ts";
import { personsSteps, prettyEnvelope, prettyRefusal, warningLines } from "../pretty.ts";
import type { Style } from "../reply.ts";

const SHOWN_COLLISIONS = 20;

export function prettyDriven(driven: Driven, style: Style): string {
  const { run_id, state, branch, worktree, usage } = driven;
  const isLeft = ["paused", "blocked"].includes(state) || (state === "awaiting_approval" && !branch);
  const facts = [
    ...branchLines(driven, style),
    worktree && `${style.dim("worktree")} ${oneLine(worktree)}`,
    `${style.dim("agents  ")} ${usageInWords(usage)}`,
  ];
  const then = isLeft ? `\n${style.dim("→ then")} tgp run ${run_id}` : "";
  return `\n${prettyEnvelope(driven, style)}${then}\n\n${facts.filter(Boolean).join("\n")}`;
}

export function branchLines(
  run: Pick<Driven, "branch" | "verified" | "overridden" | "pull_request">,
  style: Style,
): string[] {
  const marks = [run.verified && style.green("verified"), run.overridden && style.yellow("overridden")];
  return [
    ...(run.branch ? [[`${style.dim("branch  ")} ${oneLine(run.branch)}`, ...marks.filter(Boolean)].join("  ")] : []),
    ...(run.pull_request ? [`${style.dim("pull    ")} ${oneLine(run.pull_request.url)}`] : []),
  ];
}

export function prettyBatch({ runs, collisions = [], warnings }: Batch, style: Style): string {
  if (runs.length === 0) return paragraphs([warningLines(warnings, style), ["There is no branch to work on."]]);
  const driven = runs.filter((run) => "run_id" in run);
  const total = driven.map(({ usage }) => usage).reduce(addUsage, NO_USAGE);
  const rows = runs.map((run) => ("run_id" in run ? rowOf(run) : ["-", "not started", "-", "-", "-", "-", "-"]));
  const sum = ["total", "", "", "", "", duration(total.ms), spendInWords(total) ?? "-"];
  const titles = [style.bold("title"), ...runs.map(({ title }) => oneLine(title, 60))];
  const table = columns(["branch", "outcome", "proof", "concerns", "pull", "time", "spend"], [...rows, sum], style).map(
    (line, index) => `${line}  ${titles[index] ?? ""}`.trimEnd(),
  );
  const colliding = collisions
    .slice(0, SHOWN_COLLISIONS)
    .map(
      ({ branches, paths }) =>
        `${style.yellow("collision")} ${oneLine(branches.join(" and "))}, in ${oneLine(listed(paths, 3))}`,
    );
  if (collisions.length > SHOWN_COLLISIONS)
    colliding.push(`and ${collisions.length - SHOWN_COLLISIONS} more, which --json lists`);
  // One cause often stops every title from starting, so each message is shown once.
  const told = runs.filter(
    (run) => "run_id" in run || runs.find(({ error }) => error?.message === run.error.message) === run,
  );
  const troubles = told.map((run) => troubleLines(run, style));
  return `\n${paragraphs([...troubles, warningLines(warnings, style), table, colliding, nextSteps(runs, collisions.length > 0, style)])}`;
}

function troubleLines(run: BatchRow, style: Style): string[] {
  const title = style.bold(oneLine(run.title, 100));
  if (run.error) return [title, prettyRefusal(run.error, style)];
  if (run.state !== "blocked" && run.state !== "paused") return [];
  const errors = run.tasks.flatMap(({ task_id, error }) => (error ? `${task_id}: ${oneLine(error, 400)}` : []));
  return [title, ...errors, ...personsSteps(run).map((step) => `${style.dim("→")} ${step}`)];
}

function nextSteps(runs: BatchRow[], hasCollision: boolean, style: Style): string[] {
  const waiting = runs.filter(({ state }) => state === "awaiting_approval" || state === "blocked").length;
  const steps = [
    waiting > 0 && `tgp approve  ${style.dim(`goes through what waits for you (${waiting})`)}`,
    (waiting > 0 || hasCollision || runs.some((run) => "run_id" in run && (run.error || run.state === "paused"))) &&
      `tgp tend     ${style.dim("goes on with what is left, and fixes a branch that no longer merges")}`,
    runs.some((run) => !("run_id" in run)) && "The same command starts the titles that are left.",
  ];
  return steps.flatMap((step) => (step ? `${style.dim("→")} ${step}` : []));
}

function rowOf(driven: Driven): string[] {
  const { branch, state, error, verified, overridden, left, proved = [], concerns = [], usage } = driven;
  const proof = [
    verified && "verified",
    proved.length > 0 && counted(proved.length, "test"),
    driven.already_failing && `${driven.already_failing} failing before`,
    overridden && "OVERRIDDEN",
  ];
  return [
    branch ?? "-",
    left ?? (error ? "stopped" : state.replace("_", " ")),
    proof.filter(Boolean).join(", ") || "-",
    String(concerns.length),
    driven.pull_request ? `#${driven.pull_request.number}` : "-",
    duration(usage.ms),
    spendInWords(usage) ?? "-",
  ];
}

export function usageInWords(usage: Usage): string {
  return [duration(usage.ms), spendInWords(usage)].filter(Boolean).join(", ");
}

function spendInWords({ cost_usd, tokens_in = 0, tokens_out = 0 }: Usage): string | undefined {
  if (cost_usd !== undefined) return dollars(cost_usd);
  return tokens_in + tokens_out > 0 ? `${(tokens_in + tokens_out).toLocaleString("en-US")} tokens` : undefined;
}
