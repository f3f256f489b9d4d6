// Which gates and commands read their own task's report. Apart from the schemas, since every call asks.

/** The gates that read the artifacts of their task's report. */
export const ARTIFACT_GATES = ["artifacts_exist", "files_non_empty", "json_parses"];

/** Whether a command reads which task it runs for, or that task's report. */
export function namesItsTask(text: string | null | undefined): boolean {
  return /TGP_(RESULT|TASK_ID)/.test(text ?? "");
}
