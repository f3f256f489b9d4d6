// Small workflows for scenarios.

/** A gate that passes for any report. */
export const SAID = { type: "result_matches", pattern: "." };

/** One task a stage, each with these gates. A list of records is a stage of lanes. */
export function flow(...stages) {
  const tasksOf = (lanes) =>
    Object.entries(lanes).map(([id, task]) => (Array.isArray(task) ? { id, gates: task } : { id, ...task }));
  return { id: "flow", stages: stages.map((lanes) => ({ tasks: tasksOf(lanes) })) };
}

export function node(run: string, keys = {}) {
  return { type: "command", shell: "node", run, ...keys };
}

/** A command gate that passes while the file holds the word, and counts its runs in a file outside the repository. */
export function suite(file: string, word: string, keys = {}) {
  const count = 'fs.appendFileSync(process.env.HOME + "/suite-runs", "x");';
  return node(
    `const fs = require("fs"); ${count} process.exit(fs.readFileSync("${file}", "utf8").includes("${word}") ? 0 : 1)`,
    keys,
  );
}

/** The items that failed in a reply. */
export function failedItems(reply): string[] {
  return reply.json.report.gate_results.flatMap((result) =>
    result.checks.filter((check) => !check.ok).map((check) => check.item),
  );
}

export function failedNotes(reply): string[] {
  return reply.json.report.gate_results.filter((result) => result.passed === false).map((result) => result.detail);
}

export function openTasks(reply): string[] {
  return reply.json.tasks.map((task) => task.task_id);
}
