// An approval that takes certain people, or several: what a task asks for, and how far it has come.

import type { Matcher } from "../change.ts";
import { TgpError } from "../errors.ts";
import type { Actor, Quorum, Signature } from "../events.ts";
import type { RunState, TaskState } from "../state.ts";
import { quorumsOfGates, quorumsOfOwners, type Tally, tally, tallyText, unmet } from "./approvers.ts";
import { unapprovedPaths } from "./staleness.ts";
import { gatesOf } from "./task-gates.ts";

/** For a task whose report has just passed. */
export function quorumsOf(state: RunState, task: TaskState, match: Matcher): Quorum[] {
  const { owners } = state.config;
  // An approval stands for the whole change so far, so it takes the owners of what another lane waits with too.
  const changed = owners ? unapprovedPaths({ ...state, tasks: [] }, state.marks, match) : [];
  return [...quorumsOfGates(gatesOf(state, task).map(({ gate }) => gate)), ...quorumsOfOwners(owners, changed, match)];
}

/** The name that the key has in the allowed signers. With no signature it is git's email, which anyone can set. */
export function approverName({ by, signature }: { by: Actor; signature?: Signature }): string {
  return signature?.signer ?? /<([^<>\s]+)>$/.exec(by.name)?.[1] ?? by.name;
}

export function talliesOf(task: TaskState): Tally[] {
  return tally(task.approval?.quorums ?? [], approversOf(task));
}

/** Whether this person's approval is the last that the task needs, or one of several, or of no use. */
export function approvalBy(task: TaskState, name: string): "last" | "partial" | "useless" {
  const { quorums } = task.approval ?? {};
  if (!quorums) return "last";
  const lacking = (names: string[]): number =>
    unmet(quorums, names).reduce((sum, { count, approved }) => sum + count - approved.length, 0);
  const left = lacking([...approversOf(task), name]);
  if (left === lacking(approversOf(task))) return "useless";
  return left === 0 ? "last" : "partial";
}

export function wantsApprovalOf(task: TaskState, name: string): boolean {
  return approvalBy(task, name) !== "useless";
}

export function assertMayApprove(task: TaskState, name: string): void {
  if (wantsApprovalOf(task, name)) return;
  const again = approversOf(task).some((other) => other.toLowerCase() === name.toLowerCase());
  const open = unmet(task.approval?.quorums ?? [], approversOf(task)).map(tallyText);
  throw new TgpError(
    "FORBIDDEN",
    `${name} ${again ? "has approved already" : "is not among those who must approve"}. Task ${task.id} has ${open.join("; and ")}.`,
    "Have another of them approve it. To let them do so from their own clone: tgp sync",
  );
}

/** A line for each quorum, with who has approved so far, and whether a key stands behind each name. */
export function tallyLines(task: TaskState): string[] {
  const given = task.approval?.given ?? [];
  return talliesOf(task).map((one) => {
    const names = given
      .filter(({ name }) => one.approved.includes(name.toLowerCase()))
      .map(({ name, signed }) => `${name} (${signed ? "signed" : "on record only"})`);
    return `${tallyText(one)}${names.length > 0 ? `: ${names.join(", ")}` : ""}`;
  });
}

function approversOf({ approval }: TaskState): string[] {
  return approval?.given?.map(({ name }) => name) ?? [];
}
