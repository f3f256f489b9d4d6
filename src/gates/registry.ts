import type { Task, Workflow } from "../run/workflow.ts";
import type { GateKind } from "./gate.ts";
import { artifactsExist } from "./kinds/artifacts-exist.ts";
import { command } from "./kinds/command.ts";
import { commandPasses } from "./kinds/command-passes.ts";
import { commitMessage } from "./kinds/commit-message.ts";
import { diffForbids } from "./kinds/diff-forbids.ts";
import { diffMatchesClaims } from "./kinds/diff-matches-claims.ts";
import { diffSize } from "./kinds/diff-size.ts";
import { diffTouches } from "./kinds/diff-touches.ts";
import { diffWithin } from "./kinds/diff-within.ts";
import { fileExists } from "./kinds/file-exists.ts";
import { filesNonEmpty } from "./kinds/files-non-empty.ts";
import { gitClean } from "./kinds/git-clean.ts";
import { globCount } from "./kinds/glob-count.ts";
import { jsonHasKeys } from "./kinds/json-has-keys.ts";
import { jsonParses } from "./kinds/json-parses.ts";
import { junit } from "./kinds/junit.ts";
import { manual } from "./kinds/manual.ts";
import { mediaDuration } from "./kinds/media-duration.ts";
import { regexInFile } from "./kinds/regex-in-file.ts";
import { resultMatches } from "./kinds/result-matches.ts";
import { tests } from "./kinds/tests.ts";
import { unchangedSince } from "./kinds/unchanged-since.ts";
import { verdictConsistent } from "./kinds/verdict-consistent.ts";

/** Every gate, in the order of docs/gates.md. */
export const GATES: ReadonlyMap<string, GateKind> = new Map(
  [
    fileExists,
    globCount,
    jsonHasKeys,
    regexInFile,
    mediaDuration,
    resultMatches,
    artifactsExist,
    filesNonEmpty,
    jsonParses,
    verdictConsistent,
    manual,
    command,
    commandPasses,
    tests,
    junit,
    diffMatchesClaims,
    diffWithin,
    diffTouches,
    diffSize,
    diffForbids,
    unchangedSince,
    gitClean,
    commitMessage,
  ].map((kind) => [kind.name, kind]),
);

/** For a gate, or for its result. */
export function runsCommand({ type }: { type: string }): boolean {
  return GATES.get(type)?.runsCommand === true;
}

/** Whether the task cannot pass without something that only an agent's report has. */
export function needsAgent({ outputs, gates }: Pick<Task, "outputs" | "gates">): boolean {
  return outputs.length > 0 || gates.some(({ type }) => GATES.get(type)?.readsReport);
}

/** Whether a run that is given finished work cannot pass, since that all falls to its first stage. */
export function beginsBeforeTheWork({ stages }: Workflow): boolean {
  const gates = stages[0]?.tasks.flatMap((task) => task.gates) ?? [];
  return gates.some(({ type, config }) => GATES.get(type)?.precedesWork?.(config, stages.length === 1));
}
