// Mocha takes one reporter, which is the project's to choose, so this listens to the events that it is given.
const tgp = require("../node.cjs");
const path = require("node:path");

const isLauncher = /\/(\.bin\/mocha|mocha\/bin\/mocha(\.js)?)$/.test(tgp.main);
if (isLauncher || /\/(\.bin\/_mocha|mocha\/(bin\/_mocha(\.js)?|lib\/cli\/cli(\.c?js)?))$/.test(tgp.main)) {
  // Given options for Node, mocha starts itself again, and that process runs the tests.
  if (!tgp.isPartOfStart) {
    tgp.begin("mocha");
    tgp.share();
    const patterns = tgp.plan.others.map((file) => path.relative(process.cwd(), file));
    tgp.addArguments(...patterns.filter((file) => /^[\w./-]+$/.test(file)).map((file) => `--ignore=${file}`));
  }
  listen();
}

function listen() {
  let runner;
  const fileOf = (test) => test && (test.file ? path.resolve(test.file) : fileOf(test.parent));
  const named = (test) => ({ file: fileOf(test), titles: test.titlePath() });
  const prepare = (suite) => {
    suite.bail?.(tgp.plan.bails);
    suite.tests = suite.tests.filter(
      (test) => !tgp.leavesOut(fileOf(test)) && !tgp.hasSeen(fileOf(test), test.titlePath()),
    );
    for (const test of suite.tests) {
      const title = test.fullTitle();
      if (runner._grep.test(title) !== Boolean(runner._invert)) tgp.record("declared", named(test));
    }
    suite.suites.forEach(prepare);
  };
  tgp.onEmit(require("node:events").prototype, (emitter, type, test, error) => {
    if (type === "start" && !runner && emitter.suite?.root) {
      runner = emitter;
      tgp.leave();
      prepare(runner.suite);
    }
    if (emitter !== runner) return;
    if (type === "end") tgp.record("finished");
    if (type === "test") tgp.record("began", named(test));
    const outcome = { pass: "passed", fail: "failed", pending: "skipped" }[type];
    if (typeof outcome !== "string") return;
    const message = error ? tgp.describe(error) : "";
    if (!fileOf(test)) return outcome === "failed" && tgp.record("fault", { message });
    const hook = test.type === "hook";
    if (!hook || !/^"before/.test(test.title)) return tgp.record("result", { ...named(test), outcome, message, hook });
    // Mocha reports the hook, and none of the tests that it kept from running.
    test.parent.eachTest?.((kept) => {
      if (!kept.state && !kept.pending) tgp.record("result", { ...named(kept), outcome, how: "did_not_load", message });
    });
    if (!test.parent.eachTest) tgp.record("result", { ...named(test), outcome, message, hook });
  });
}
