const fs = require("node:fs");
const tgp = require("../node.cjs");

const IS_EMPTY = /^(Error: )?No test (suite )?found in/;

module.exports = class {
  states = new Map();

  onInit(vitest) {
    this.vitest = vitest;
    const unseen = tgp.unseenPattern();
    for (const { config } of [vitest, ...(vitest.projects ?? [])]) {
      config.bail = tgp.plan.bails ? 1 : 0;
      if (unseen) config.testNamePattern ??= new RegExp(unseen);
    }
    const { runFiles } = vitest;
    if (tgp.plan.rounds.length === 0 || !runFiles) return;
    vitest.runFiles = async (...args) => {
      const first = await runFiles.apply(vitest, args);
      await runRounds(vitest, () => runFiles.apply(vitest, args));
      return first;
    };
  }

  onCollected() {
    this.onTaskUpdate();
  }

  /** Each file is recorded as it ends, since another may never do so. */
  onTaskUpdate(_packs, _events, isLast = false) {
    for (const file of this.vitest.state.getFiles()) {
      const hasEnded = /^(pass|fail|skip)$/.test(file.result?.state) || (isLast && file.result?.state !== "run");
      const [before, now] = [this.states.get(file.id), hasEnded ? "closed" : "opened"];
      if (before === now || before === "closed" || (!hasEnded && !file.result && !file.tasks?.length)) continue;
      this.states.set(file.id, now);
      if (!before) tgp.record("opened", { file: file.filepath });
      if (!hasEnded) continue;
      visit(file.filepath, file, projectOf(this.vitest, file), "");
      tgp.record("closed", { file: file.filepath });
    }
  }

  // Version 3 calls both of these, earlier ones the first, and later ones the second.
  onFinished() {
    this.onTestRunEnd();
  }

  onTestRunEnd() {
    if (this.hasEnded) return;
    this.hasEnded = true;
    this.onTaskUpdate([], [], true);
    for (const error of this.vitest.state.getUnhandledErrors()) tgp.record("fault", { message: tgp.describe(error) });
    tgp.record("finished");
  }
};

/** Starting vitest takes several times as long as a small test file. */
async function runRounds(vitest, run) {
  for (const [index, { env, needs }] of tgp.plan.rounds.entries()) {
    if (!fs.existsSync(needs.file) || !fs.readFileSync(needs.file, "utf8").split("\n").includes(needs.line)) continue;
    for (const { config } of [vitest, ...(vitest.projects ?? [])]) config.env = { ...config.env, ...env };
    await run();
    for (const file of vitest.state.getFiles().filter(({ tasks }) => tasks?.length > 0)) {
      visit(file.filepath, file, [`tgp round ${index + 1}`, ...projectOf(vitest, file)], "");
    }
  }
}

/** One file may run in several projects. */
function projectOf(vitest, { projectName }) {
  return vitest.projects?.length > 1 && projectName ? [projectName] : [];
}

/** `blocked` is the failure of a hook above. Vitest shows the tests that it kept from running as skipped. */
function visit(file, task, titles, blocked) {
  const message = (task.result?.errors ?? []).map(tgp.describe).join("\n");
  const state = task.result?.state;
  const result = (outcome, more) => tgp.record("result", { file, titles, outcome, message, ...more });
  if (task.tasks) {
    const failure = IS_EMPTY.test(message) && !task.filepath ? "" : message;
    if (failure && task.filepath && task.tasks.length === 0) return tgp.record("unloaded", { files: [file], message });
    const ranNone = !hasRun(task);
    for (const inner of task.tasks) visit(file, inner, [...titles, inner.name], blocked || (ranNone ? failure : ""));
    if (failure && !(ranNone && task.tasks.length > 0)) result("failed", { hook: true });
  } else if (state === "pass") result("passed", { message: "" });
  else if (state === "fail") result("failed");
  else if (blocked) result("failed", { how: "did_not_load", message: blocked });
  else if ([state, task.mode].some((word) => word === "skip" || word === "todo")) result("skipped");
  else tgp.record("declared", { file, titles });
}

function hasRun(task) {
  return task.tasks ? task.tasks.some(hasRun) : /^(pass|fail)$/.test(task.result?.state);
}
