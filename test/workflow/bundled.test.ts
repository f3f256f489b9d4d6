import { expect, test } from "vitest";
import { DEFAULT_CONFIG } from "../../src/workflow/config-defaults.ts";
import { commandsIn } from "../../src/workflow/fill/placeholders.ts";
import { listWorkflows } from "../../src/workflow/find.ts";
import { withGateSets } from "../../src/workflow/gate-sets.ts";

const { found, broken } = await listWorkflows({ cwd: ".", repo: undefined, env: { TGP_HOME: "no-such-folder" } });
const workflows = found.map(({ workflow }) => withGateSets(workflow, DEFAULT_CONFIG));
const tasksOf = (workflow) => workflow.stages.flatMap((stage) => stage.tasks);

test("all are valid, and named as their files", () => {
  expect(broken).toEqual([]);
  expect(workflows.map(({ id }) => id)).toEqual(
    "bugfix change dummy-12 feature migrate plan-and-build refactor review signoff".split(" "),
  );
  expect(found.map(({ name }) => name)).toEqual(workflows.map(({ id }) => id));
});

test("they need two commands and hardly a param, and no param steers a gate", () => {
  expect(commandsIn(workflows)).toEqual(["lint", "test"]);
  for (const workflow of workflows) {
    const written = JSON.stringify(
      tasksOf(workflow).map((task) => [task.gates.map(({ config }) => config), task.when]),
    );
    for (const [name, param] of Object.entries(workflow.params)) {
      expect(param.required).toBe(workflow.id === "migrate" && name === "files");
      if (name !== "workdir") expect(written).not.toMatch(new RegExp(`\\{\\{(params\\.)?${name}\\}\\}`));
    }
  }
});

test("their text names no command-line flag, since agents also come over MCP", () => {
  for (const { description, done_when, gates } of workflows.flatMap(tasksOf)) {
    expect([description, done_when, ...gates.map(({ hint }) => hint)].join(" ")).not.toMatch(/--\w|tgp \w+ /);
  }
});

// Verify expands them afresh, so a change here would void every finished run that used one.
test("the built-in sets of gates are as released", () => {
  const sets = tasksOf(workflows[0]).flatMap(({ gates }) =>
    gates.filter(({ type }) => /^(command|diff_size)$/.test(type)),
  );
  expect(sets.map(({ label, hint, ...rest }) => rest)).toEqual([
    { type: "command", hold: true, config: { run: "{{commands.lint}}", timeout_s: 1800 }, commands: ["lint"] },
    { type: "diff_size", hold: false, config: { max_files: 0 }, reads_diff: true },
  ]);
});
