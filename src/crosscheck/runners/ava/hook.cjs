// AVA takes no reporter, so this listens to what the worker of each test file tells the main process.
const tgp = require("../node.cjs");
const path = require("node:path");

const CLI = /\/(\.bin\/ava|ava\/(entrypoints\/)?cli\.m?js)$/;
const ASKS_ONLY = /^(--help|--version|debug|reset-cache)$/;
if (CLI.test(tgp.main) && !process.argv.some((word) => ASKS_ONLY.test(word))) {
  const { wanted, isListed } = tgp.begin("ava");
  tgp.leave();
  // AVA takes each argument for a glob.
  const files = isListed ? wanted.map((file) => path.relative(process.cwd(), file)) : [];
  if (files.every((file) => /^[\w./\\-]+$/.test(file))) process.argv.splice(2, 0, ...files);
  process.argv = process.argv.filter((word) => !/^--(no-)?fail-fast$/.test(word));
  tgp.addArguments(tgp.plan.bails ? "--fail-fast" : "--no-fail-fast");
  followWorkers();
  process.on("beforeExit", () => tgp.record("finished"));
}

/** A worker is a thread, or with `workerThreads: false` a process that is sent its options. */
function followWorkers() {
  const threads = require("node:worker_threads");
  threads.Worker = class extends threads.Worker {
    constructor(script, options) {
      leaveOutSeen(options?.workerData?.options);
      super(script, options);
      if (options?.workerData?.options?.file) follow(this, options.workerData.options.file);
    }
  };
  const processes = require("node:child_process");
  const { fork } = processes;
  processes.fork = (...given) => {
    const child = fork(...given);
    const { send } = child;
    child.send = (message, ...rest) => {
      if (message?.ava?.type === "options") {
        leaveOutSeen(message.ava.options);
        follow(child, message.ava.options.file);
      }
      return send.call(child, message, ...rest);
    };
    return child;
  };
  require("node:module").syncBuiltinESMExports();
}

/** AVA takes a star in a title for a wildcard, so such a test runs anyway. */
function leaveOutSeen(options) {
  const seen = tgp.plan.seen.filter(([file, [title]]) => file === options?.file && !title.includes("*"));
  if (seen.length > 0) options.match = [...(options.match ?? []), ...seen.map(([, [title]]) => `!${title}`)];
}

function follow(worker, file) {
  const [unselected, waiting] = [new Set(), new Set()];
  let [hasTests, failedHook] = [false, undefined];
  const result = (title, outcome, more) => {
    waiting.delete(title);
    tgp.record("result", { file, titles: [title], outcome, ...more });
  };
  tgp.record("opened", { file });
  worker.on("message", (message) => {
    const { type, title, err, skip, todo } = message?.ava ?? {};
    if (type === "declared-test") unselected.add(title);
    else if (type === "selected-test") {
      hasTests = true;
      unselected.delete(title);
      if (skip || todo) return result(title, "skipped");
      waiting.add(title);
      tgp.record("declared", { file, titles: [title] });
    } else if (type === "test-register-log-reference") tgp.record("began", { file, titles: [title] });
    else if (type === "test-passed") result(title, "passed");
    else if (type === "test-failed") result(title, "failed", failure(err));
    else if (type === "hook-failed" && title.startsWith("before")) failedHook = failure(err).message;
    else if (type === "hook-failed") result(title, "failed", { ...failure(err), hook: true });
    else if (type === "uncaught-exception" && !hasTests)
      tgp.record("unloaded", { files: [file], message: failure(err).message });
    else if (/^(uncaught-exception|unhandled-rejection|internal-error)$/.test(type))
      tgp.record("fault", { message: failure(err).message });
    else if (type === "worker-finished") {
      // test.only leaves the others out without a word, and a hook that fails its tests.
      for (const other of unselected) result(other, "skipped");
      for (const kept of failedHook ? waiting : [])
        result(kept, "failed", { how: "did_not_load", message: failedHook });
      tgp.record("closed", { file });
    }
  });
}

function failure(error) {
  const details = (error.formattedDetails ?? error.values ?? []).map(
    ({ label, formatted }) => `${label}\n${formatted}`,
  );
  if (!error.assertion) {
    const thrown = /^(Error thrown in test|Rejected promise returned by test)/.test(details[0]) || !details[0];
    const text = thrown ? error.stack || error.formattedError : undefined;
    return {
      message: text ? tgp.describe({ message: "", stack: text }) : [error.message, ...details].join("\n").trim(),
    };
  }
  return { how: "assertion", message: [error.message, ...details].join("\n").trim() };
}
