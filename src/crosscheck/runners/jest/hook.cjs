// The reporter is added once jest has resolved its settings, so that the project's own reporters stay as they are.
const tgp = require("../node.cjs");
const path = require("node:path");
const Module = require("node:module");

const CLI = /\/(\.bin\/jest|jest(-cli)?\/bin\/jest(\.js)?)$/;
const ASKS_ONLY = /^--(listTests|showConfig|version|help|clearCache|init)$/;
if (CLI.test(tgp.main) && !process.argv.some((word) => ASKS_ONLY.test(word))) {
  const { wanted } = tgp.begin("jest");
  tgp.leave();
  const byPath = process.argv.includes("--runTestsByPath");
  const pattern = (file) => `${tgp.escaped(file.replaceAll("\\", "/"))}$`;
  if (wanted && !byPath) process.argv.splice(2, 0, ...wanted.map(pattern));
  const load = Module._load;
  Module._load = function (request, ...rest) {
    const loaded = load.call(this, request, ...rest);
    return request === "jest-config" ? withReporter(loaded) : loaded;
  };
}

function withReporter(config) {
  const readConfigs = async (...given) => {
    const { globalConfig, ...rest } = await config.readConfigs(...given);
    const reporters = [...(globalConfig.reporters ?? [["default", {}]]), [path.join(__dirname, "reporter.cjs"), {}]];
    const changed = { reporters, bail: tgp.plan.bails ? 1 : 0, watch: false, watchAll: false };
    changed.testNamePattern = globalConfig.testNamePattern ?? tgp.unseenPattern();
    // A part of the tests cannot reach the coverage that all of them must.
    const part = tgp.plan.others.length > 0 ? { collectCoverage: false } : {};
    return { ...rest, globalConfig: Object.freeze({ ...globalConfig, ...changed, ...part }) };
  };
  return new Proxy({}, { get: (_, name) => (name === "readConfigs" ? readConfigs : config[name]) });
}
