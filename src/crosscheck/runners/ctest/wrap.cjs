// Stands in for ctest. It saves the source files of each test on one line, and then ctest's JUnit report.
const tgp = require("../node.cjs");
const fs = require("node:fs");
const path = require("node:path");

const given = process.argv.slice(2).filter((word) => word !== "--stop-on-failure");
const OTHER_WORK = /^(-[NSDMT]|--(show-only|script|dashboard|build-and-test|help|version|list-presets|print-labels))/;
const optionValue = (option) => (given.includes(option) ? given[given.indexOf(option) + 1] : undefined);
const tests = given.some((word) => OTHER_WORK.test(word)) ? [] : listTests();

if (tests.length === 0) tgp.runPlain("ctest", process.argv.slice(2));
else {
  // Started alone, it would run the programs that were built from other code.
  tgp.begin("ctest", []);
  tgp.leave();
  const sourcesOf = sourceFinder();
  const files = tests.map((test) => [test.name, sourcesOf(test)]);
  const leftOut = files.filter(([, sources]) => sources.length > 0 && sources.every(tgp.leavesOut));
  const names = leftOut.map(([name]) => name.replace(/[^\w ]/g, "\\$&")).join("|");
  const canChoose =
    names && names.length < 10_000 && !given.some((word) => /^(-E|--exclude-regex|--preset)/.test(word));
  const ownReport = optionValue("--output-junit");
  const report = ownReport ? path.resolve(optionValue("--test-dir") ?? "", ownReport) : `${tgp.savedOutput()}.xml`;
  const began = Date.now();
  tgp.runPlain("ctest", [
    ...given,
    ...(ownReport ? [] : ["--output-junit", report]),
    ...(canChoose ? ["-E", `^(${names})$`] : []),
  ]);
  if (fs.statSync(report, { throwIfNoEntry: false })?.mtimeMs >= began - 10)
    fs.writeFileSync(tgp.savedOutput(), `${JSON.stringify(files)}\n${fs.readFileSync(report, "utf8")}`);
}

function listTests() {
  const options = { encoding: "utf8", maxBuffer: 2 ** 30 };
  const { stdout } = require("node:child_process").spawnSync("ctest", [...given, "--show-only=json-v1"], options);
  try {
    return JSON.parse(stdout.slice(stdout.indexOf("{"))).tests;
  } catch {
    return [];
  }
}

/** A test's files are the script that it runs, or the test sources that its program was compiled from. */
function sourceFinder() {
  const isTest = (file) =>
    /test|spec/i.test(path.relative(tgp.plan.root, file)) && fs.statSync(file, { throwIfNoEntry: false })?.isFile();
  const builds = new Map();
  return ({ name, command = [] }) => {
    const [program = ""] = command;
    const build = buildFolderOf(program);
    if (!build)
      return command
        .filter((word) => word.startsWith(tgp.plan.root) && !buildFolderOf(word) && isTest(word))
        .slice(0, 1);
    if (!builds.has(build)) builds.set(build, sourcesByTarget(build));
    const target = path.parse(program).name;
    const sources = (builds.get(build).get(target) ?? []).filter(isTest);
    // GoogleTest, Catch2 and doctest give ctest each of their cases by its name.
    const words = name
      .split("/")
      .find((part) => part.includes("."))
      ?.split(".") ?? [name];
    const hasName = (file) => words.every((word) => fs.readFileSync(file, "utf8").includes(word));
    const own =
      sources.find((file) => path.parse(file).name === name) ?? (name === target ? undefined : sources.find(hasName));
    return own ? [own] : sources;
  };
}

function buildFolderOf(file) {
  const folder = path.dirname(file);
  if (folder === file) return undefined;
  return fs.existsSync(path.join(folder, "CMakeCache.txt")) ? folder : buildFolderOf(folder);
}

/** CMake compiles <folder>/<source> of a target to <folder>/CMakeFiles/<target>.dir/<source>.o, and writes ".." as "__". */
function sourcesByTarget(build) {
  const home = /^CMAKE_HOME_DIRECTORY:INTERNAL=(.*)/m.exec(
    fs.readFileSync(path.join(build, "CMakeCache.txt"), "utf8"),
  )[1];
  const found = new Map();
  for (const name of fs.readdirSync(build, { recursive: true })) {
    const [, folder, target, source] = /^(.*?)CMakeFiles\/([^/]+)\.dir\/(.+)\.o(?:bj)?$/.exec(name) ?? [];
    if (target)
      found.set(target, [...(found.get(target) ?? []), path.join(home, folder, source.replace(/\b__\//g, "../"))]);
  }
  return found;
}
