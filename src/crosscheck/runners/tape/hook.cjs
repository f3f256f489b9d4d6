// The TAP that tape prints names no file and does not nest, so this follows the tests themselves.
const tgp = require("../node.cjs");

const isCli = /\/(\.bin\/tape|tape\/bin\/tape)$/.test(tgp.main);
const running = [];
let loading = isCli ? undefined : process.argv[1];

if (isCli) {
  tgp.begin("tape");
  tgp.leave();
  tgp.onRequire("./import-or-require", /tape\/bin\/tape$/, (load) => (file) => {
    loading = file;
    return tgp.leavesOut(file) ? undefined : load(file);
  });
}
if (!tgp.isPartOfStart) {
  tgp.onRequire("./lib/results", /\/tape\/index\.js$/, (Results) => {
    if (isCli || tgp.beginInScript("tape")) followHarness(Results.prototype);
  });
}

function followHarness(results) {
  const { push } = results;
  const waiting = new Map();
  let harness;
  results.push = function (test) {
    // A test may make a harness of its own, in order to test something else.
    if (!harness) {
      harness = this;
      this.once("done", () => {
        // test.only leaves the others out without a word.
        for (const named of waiting.values()) tgp.record("result", { ...named, outcome: "skipped" });
        tgp.record("finished");
      });
    }
    if (this === harness) {
      const named = { file: fileBeingLoaded() ?? loading, titles: [test.name] };
      waiting.set(test, named);
      test.once("prerun", () => waiting.delete(test));
      follow(test, named);
    }
    return push.call(this, test);
  };
  process.on("uncaughtExceptionMonitor", (error) => {
    const message = tgp.describe(error);
    if (running.length > 0) tgp.record("result", { ...running.at(-1), outcome: "failed", message });
    else if (harness?.count > 0 || !loading) tgp.record("fault", { message });
    else tgp.record("unloaded", { files: [loading], message });
  });
}

function follow(test, named) {
  if (tgp.hasSeen(named.file, named.titles) || tgp.leavesOut(named.file)) {
    test._cb = undefined;
    return;
  }
  let [checks, hasSubtests, hasEnded, failure] = [0, false, false, undefined];
  test.once("prerun", () => {
    running.push(named);
    tgp.record("began", named);
  });
  test.on("test", (subtest) => {
    hasSubtests = true;
    follow(subtest, { file: named.file, titles: [...named.titles, subtest.name] });
  });
  test.on("result", (check) => {
    if (typeof check === "string" || check.skip || check.todo) return;
    checks++;
    if (check.ok || failure) return;
    failure = failureOf(check);
    if (hasEnded) tgp.record("result", { ...named, outcome: "failed", ...failure, hook: true });
  });
  test.once("end", () => {
    hasEnded = true;
    running.splice(running.indexOf(named));
    // tape compares the count with the plan only after it has ended the test.
    if (test._plan !== undefined && test._plan !== test.assertCount)
      failure ??= { how: "assertion", message: `${test._plan} assertions were planned, and ${test.assertCount} ran` };
    const outcome = failure ? "failed" : test._skip || test._todo || !test._cb ? "skipped" : "passed";
    if (failure || checks > 0 || !hasSubtests) tgp.record("result", { ...named, outcome, ...failure });
  });
}

function failureOf({ operator, name, error, expected, actual, at }) {
  if (operator === "error") return { message: tgp.describe(error) };
  const { inspect } = require("node:util");
  const values = operator === "fail" ? [] : [`expected: ${inspect(expected)}`, `actual: ${inspect(actual)}`];
  const how = / timed out after \d+ms$/.test(name) ? "timed_out" : "assertion";
  return { how, message: [name, ...values, ...(at ? [`    at ${at}`] : [])].join("\n") };
}

/** The file whose top level is running. One file often requires all the others, and a helper may declare their tests. */
function fileBeingLoaded() {
  const { prepareStackTrace, stackTraceLimit } = Error;
  Object.assign(Error, { prepareStackTrace: (_, frames) => frames, stackTraceLimit: 50 });
  const files = new Error().stack.map((frame) => frame.getFileName() ?? "");
  Object.assign(Error, { prepareStackTrace, stackTraceLimit });
  const file = files[files.findIndex((name) => name.startsWith("node:internal/modules/")) - 1];
  return file?.startsWith("file:") ? require("node:url").fileURLToPath(file) : file;
}
