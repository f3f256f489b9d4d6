const tgp = globalThis[Symbol.for("tgp.hooks")];

module.exports = class {
  constructor(globalConfig) {
    this.hasProjects = globalConfig.projects?.length > 1;
  }

  onTestStart({ path }) {
    tgp.record("opened", { file: path });
  }

  onTestResult({ context }, { testFilePath: file, testResults, testExecError, failureMessage }) {
    // One file may run in several projects.
    const { displayName, id, testEnvironment } = context.config;
    const project = this.hasProjects
      ? [displayName?.name ?? /jest-environment-(\w+)/.exec(testEnvironment)?.[1] ?? id]
      : [];
    for (const { ancestorTitles, title, status, failureMessages } of testResults) {
      const outcome = status === "passed" || status === "failed" ? status : "skipped";
      const message = failureMessages.map(tgp.describe).join("\n");
      tgp.record("result", { file, titles: [...project, ...ancestorTitles, title], outcome, message });
    }
    const message = tgp.describe(failureMessage ?? "");
    if (testExecError && testResults.length === 0) tgp.record("unloaded", { files: [file], message });
    else if (testExecError) tgp.record("result", { file, titles: project, outcome: "failed", message, hook: true });
    tgp.record("closed", { file });
  }

  onRunComplete(_, { wasInterrupted }) {
    if (!wasInterrupted) tgp.record("finished");
  }
};
