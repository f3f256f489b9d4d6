// uvu has neither reporters nor events. It queues each suite as a function that is bound to the suite's tests.
const tgp = require("../node.cjs");

const isCli = /\/(\.bin\/uvu|uvu\/bin\.js)$/.test(tgp.main);
let files = [tgp.main];
if (isCli) {
  tgp.begin("uvu");
  tgp.leave();
  tgp.onRequire("./parse", /uvu\/bin\.js$/, chooseFiles);
}
if (!tgp.isPartOfStart) {
  Object.defineProperty(globalThis, "UVU_QUEUE", {
    configurable: true,
    set(value) {
      Object.defineProperty(globalThis, "UVU_QUEUE", { value, writable: true, enumerable: true });
      if (isCli || tgp.beginInScript("uvu")) followSuites(value);
    },
  });
}

function chooseFiles(parser) {
  const { parse } = parser;
  parser.parse = async (folder, pattern, options) => {
    options.bail = tgp.plan.bails;
    const found = await parse(folder, pattern, options);
    found.suites = found.suites.filter(({ file }) => !tgp.leavesOut(file));
    files = found.suites.map(({ file }) => file);
    return found;
  };
}

function followSuites(queue) {
  const loading = () => files[globalThis.UVU_INDEX ?? 0];
  let [open, hasRun, complaint] = [0, false, undefined];
  const { bind } = Function.prototype;
  Function.prototype.bind = function (self, ...given) {
    const [suite, name] = given;
    if (!Array.isArray(suite?.bEach) || !Array.isArray(suite.only)) return bind.call(this, self, ...given);
    follow(suite, loading(), name);
    open++;
    return async () => {
      hasRun = true;
      const counts = await this.call(self, ...given);
      open--;
      return counts;
    };
  };
  // The command prints why a file did not load, and exits.
  const { error } = console;
  console.error = (...said) => {
    complaint = said[0];
    error(...said);
  };
  process.on("uncaughtExceptionMonitor", (thrown) => {
    complaint = thrown;
  });
  process.on("exit", (code) => {
    if (!hasRun && code !== 0 && queue.length > 0)
      tgp.record("unloaded", { files: [loading()], message: tgp.describe(complaint) });
    else if (open === 0) tgp.record("finished");
  });
}

function follow(suite, file, name) {
  const named = (title) => ({ file, titles: name ? [name, title] : [title] });
  const fail = (title, error, more) => {
    const message = [tgp.describe(error), error?.details].filter(Boolean).join("\n");
    const how = error?.code === "ERR_ASSERTION" ? "assertion" : undefined;
    tgp.record("result", { ...named(title), outcome: "failed", how, message, ...more });
  };
  const watched = (step, onError) => async (state) => {
    try {
      await step(state);
    } catch (error) {
      onError(error, state.__test__);
      throw error;
    }
  };
  const key = suite.only.length > 0 ? "only" : "tests";
  for (const test of key === "only" ? suite.tests : [])
    tgp.record("result", { ...named(test.name), outcome: "skipped" });
  suite[key] = suite[key]
    .filter((test) => !tgp.hasSeen(file, named(test.name).titles))
    .map((test) => {
      tgp.record("declared", named(test.name));
      const handler = async (state) => {
        tgp.record("began", named(test.name));
        await watched(test.handler, (error) => fail(test.name, error))(state);
        tgp.record("result", { ...named(test.name), outcome: "passed" });
      };
      return { ...test, handler };
    });
  const notSetUp = (title, error) => fail(title, error, { how: "did_not_load" });
  const allNotSetUp = (error) => {
    for (const test of suite[key]) notSetUp(test.name, error);
  };
  suite.before = suite.before.map((step) => watched(step, allNotSetUp));
  suite.bEach = suite.bEach.map((step) => watched(step, (error, title) => notSetUp(title, error)));
  suite.aEach = suite.aEach.map((step) => watched(step, (error) => fail("after.each", error, { hook: true })));
}
