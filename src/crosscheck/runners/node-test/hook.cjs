// It listens to the events that reporters are given, in the process of each test file.
// One more --test-reporter would break a command that names a reporter without a destination.
const tgp = require("../node.cjs");

const isChild = Boolean(process.env.NODE_TEST_CONTEXT) && tgp.isPartOfStart;
const hasFlag = process.execArgv.includes("--test");
const isParent = !isChild && hasFlag && !/test-isolation[= ]none/.test(process.execArgv.join(" "));
const script = process.argv[1];

if (isParent) leadFiles();
else if (!tgp.isTaken()) followTests();

function leadFiles() {
  const { wanted, isListed } = tgp.begin("node-test");
  // Newer Nodes take each argument for a glob.
  const files = wanted?.map((file) => require("node:path").relative(process.cwd(), file));
  if (isListed && !files.some((file) => /[*?[\]{}()!]/.test(file))) process.argv.splice(1, Infinity, ...files);
  tgp.share();
  process.on("beforeExit", () => tgp.record("finished"));
}

function followTests() {
  const state = { declared: false, failed: false, drained: false, crash: undefined };
  // The names above a test that has begun, and above one that is being reported, which may be much later.
  const [running, reported, isGroup] = [[], [], []];
  const begun = new Set();
  const fileOf = ({ file }) => {
    if (isChild || !hasFlag) return script;
    return String(file).startsWith("file:") ? require("node:url").fileURLToPath(file) : file;
  };
  const passOver = tgp.plan.seen.length > 0 ? resumer(fileOf) : undefined;

  if (isChild && tgp.leavesOut(script)) process.reallyExit(0);
  if (isChild) {
    tgp.leave();
    tgp.record("opened", { file: script });
    process.on("uncaughtExceptionMonitor", (error) => {
      state.crash ??= error;
    });
    process.on("beforeExit", () => {
      state.drained = true;
    });
    tgp.atExit((code) => close(code, state));
  }

  tgp.onEmit(require("node:stream").Readable.prototype, (stream, type, data) => {
    if (!type.startsWith("test:") || stream.constructor.name !== "TestsStream") return;
    if (!state.declared && !isChild) beginAlone();
    state.declared = true;
    if (type === "test:dequeue") {
      running.splice(data.nesting, Infinity, data.name);
      begun.add(`${data.nesting} ${data.name}`);
      tgp.record("began", { file: fileOf(data), titles: running });
      passOver?.(data);
    } else if (type === "test:start") {
      reported.splice(data.nesting, Infinity, data.name);
      isGroup[data.nesting] = false;
      if (data.nesting > 0) isGroup[data.nesting - 1] = true;
    } else if (type === "test:pass" || type === "test:fail") {
      const named = { file: fileOf(data), titles: [...reported.slice(0, data.nesting), data.name] };
      const hook = data.details?.type === "suite" || isGroup[data.nesting];
      const error = data.details?.error;
      const isSkipped = Boolean(data.skip ?? data.todo) || data.skip === "" || data.todo === "";
      const outcome = isSkipped ? "skipped" : type === "test:pass" ? "passed" : "failed";
      state.failed ||= outcome === "failed";
      if (outcome === "passed" && tgp.hasSeen(named.file, named.titles)) return tgp.record("left_out", named);
      if (hook && (outcome !== "failed" || error?.failureType === "subtestsFailed")) return;
      // Node fails the tests that wait behind one that never ends, although they did not run.
      if (error?.failureType === "cancelledByParent" && !begun.has(`${data.nesting} ${data.name}`))
        return tgp.record("declared", named);
      const how = error?.failureType === "hookFailed" && !hook ? "did_not_load" : undefined;
      const message = outcome === "failed" ? tgp.describe(error?.cause ?? error) : "";
      tgp.record("result", { ...named, outcome, how, message, hook });
    }
  });
}

/** As in `node test.js`. */
function beginAlone() {
  if (!hasFlag && tgp.leavesOut(script)) process.reallyExit(0);
  let isDrained = false;
  process.on("beforeExit", () => {
    isDrained = true;
  });
  tgp.atExit(() => isDrained && tgp.record("finished"));
  tgp.begin("node-test");
  tgp.leave();
}

function close(code, { declared, failed, drained, crash }) {
  const result = { file: script, titles: [], message: crash ? tgp.describe(crash) : "" };
  // A script that declares no test is one, and passes only if it runs to its end.
  if (!declared && code === 0 && drained) tgp.record("result", { ...result, outcome: "passed" });
  else if (code !== 0 && !declared && crash && crash.name !== "AssertionError")
    tgp.record("unloaded", { files: [script], message: result.message });
  else if (code !== 0 && !failed) tgp.record("result", { ...result, outcome: "failed", hook: declared });
  if (drained || !declared || process.execArgv.includes("--test-force-exit")) tgp.record("closed", { file: script });
}

/** node:test has no way to leave out a test by its whole name, so one that has been seen is given an empty body. */
function resumer(fileOf) {
  const tests = [];
  require("node:async_hooks")
    .createHook({ init: (_id, type, _trigger, resource) => type === "Test" && tests.push(resource) })
    .enable();
  const titlesOf = (test) => (test.parent ? [...titlesOf(test.parent), test.name] : []);
  return (data) => {
    const same = tests.filter((test) => test.name === data.name && tgp.hasSeen(fileOf(data), titlesOf(test)));
    for (const test of same) test.fn = () => {};
  };
}
