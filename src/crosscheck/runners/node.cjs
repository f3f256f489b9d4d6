// What the hook of a runner uses in a Node process. runner.ts describes the plan and the events.
const fs = require("node:fs");
const path = require("node:path");

const LINTER =
  /\/node_modules\/(eslint|xo|(semi|ts-)?standard|prettier|@biomejs\/biome|oxlint|stylelint|jshint|tslint|tsd|knip|publint)\/(?!.*node_modules)/;

const folder = process.env.TGP_TESTS;
const began = { at: Date.now(), cwd: process.cwd(), env: { ...process.env }, args: process.argv.slice(1) };
const flags = [...process.execArgv];
const plan = JSON.parse(fs.readFileSync(path.join(folder, "plan.json"), "utf8"));
const others = new Set(plan.others);
const seen = new Set(plan.seen.map((test) => JSON.stringify(test)));

/** The script that this process runs, with forward slashes. */
const main = (process.argv[1] ?? "").replaceAll("\\", "/");
let start = process.env.TGP_START;
let output;
let isRunner = false;

function record(type, fields = {}) {
  output ??= fs.openSync(path.join(folder, `${start ?? "step"}.${process.pid}.jsonl`), "a");
  const message = fields.message ? String(fields.message).slice(0, 2000) : undefined;
  fs.writeSync(output, `${JSON.stringify({ type, ...fields, message })}\n`);
}

function keyOf(words) {
  return JSON.stringify([began.cwd, ...words].map((word) => word.replaceAll(plan.root, "")));
}

/**
 * Records that this process is a runner. It gives the test files that have to run, where the plan lists them,
 * and whether that list was made for this very start.
 */
function begin(runner) {
  const argv = [process.execPath, ...flags, ...began.args];
  isRunner = true;
  start = `${runner}-${process.pid}`;
  const key = keyOf([runner, ...argv.slice(1)]);
  const wanted = plan.wanted[key] ?? plan.anyStart;
  if (wanted?.length === 0) process.reallyExit(0);
  record("start", { runner, key, cwd: began.cwd, argv, env: began.env, at: began.at });
  atExit((code) => {
    record("exit", { code });
    if (plan.goesOn && code !== 0 && began.cwd.startsWith(plan.root)) process.reallyExit(0);
  });
  return { wanted, isListed: key in plan.wanted };
}

/** For a runner that a script imports, as in `node test.js`. It is false where another runner has this process. */
function beginInScript(runner) {
  if (isRunner) return false;
  if (others.has(process.argv[1])) process.reallyExit(0);
  begin(runner);
  leave();
  return true;
}

/** Gives the tests the environment that the user gave. What they start in their turn is no part of the suite. */
function leave() {
  isRunner = true;
  const { env } = process;
  const without = (name, part) => {
    const rest = (env[name] ?? "").replaceAll(part, "").trim();
    if (rest) env[name] = rest;
    else delete env[name];
  };
  without("NODE_OPTIONS", `--require ${JSON.stringify(path.join(__dirname, "preload.cjs"))}`);
  without("RUBYOPT", `-r${path.join(__dirname, "ruby.rb")}`);
  for (const name of ["PATH", "PYTHONPATH", "PHP_INI_SCAN_DIR", "TGP_PHP_HOOK"]) {
    const kept = (env[name] ?? "").split(path.delimiter).filter((entry) => !entry.startsWith(__dirname));
    if (env[name]?.includes(__dirname)) env[name] = kept.join(path.delimiter);
    if (env[name] === "") delete env[name];
  }
  delete env.TGP_TESTS;
  delete env.TGP_START;
}

/** The processes that this one starts record their events as part of its start. */
function share() {
  process.env.TGP_START = start;
}

/** Acts after every other listener, since a runner's own may still report tests and set the exit code. */
function atExit(act) {
  const { emit, reallyExit } = process;
  let isEnding = false;
  const end = (code) => {
    if (!isEnding) return;
    isEnding = false;
    act(Number(code));
  };
  process.emit = function (type, ...rest) {
    isEnding ||= type === "exit";
    try {
      return emit.call(this, type, ...rest);
    } finally {
      if (type === "exit") end(process.exitCode ?? rest[0] ?? 0);
    }
  };
  // A listener may itself call process.exit, which then does not return.
  process.reallyExit = (code) => {
    end(code ?? 0);
    reallyExit.call(process, code);
  };
}

/** A program that turns out to be no runner is a step of the command, such as a linter or a build. */
function watchStep() {
  if (isRunner || start) return;
  const key = keyOf([path.basename(main), ...flags, ...began.args.slice(1)]);
  if (plan.skippedSteps.includes(key)) process.reallyExit(0);
  process.on("exit", () => isRunner || record("step", { key, from: began.at, to: Date.now(), isLinter: isLinter() }));
}

function isLinter() {
  const program = fs.existsSync(main) ? fs.realpathSync(main).replaceAll("\\", "/") : "";
  return LINTER.test(program) || (program.endsWith("/typescript/bin/tsc") && began.args.includes("--noEmit"));
}

/** An error's text, without the frames inside Node and installed packages. */
function describe(error) {
  const [message, stack] = [String(error?.message ?? error), String(error?.stack ?? "")];
  const text = stack.includes(message) ? stack : `${message}\n${stack}`;
  const isForeign = (frame) => /node:|node_modules|<anonymous>\)|Promise\.all/.test(frame) || frame.includes(__dirname);
  return text.replace(/\n\s+at .*/g, (frame) => (isForeign(frame) ? "" : frame));
}

/** For a runner that chooses tests by a pattern of their whole name: one that matches all but those that have been seen. */
function unseenPattern() {
  const names = plan.seen.map(([, titles]) => titles.map(escaped).join("[ >]+"));
  return names.length > 0 ? `^(?!\\s*(${names.join("|")})$)` : undefined;
}

function escaped(text) {
  return text.replace(/[$()*+.?[\\\]^{|}]/g, "\\$&");
}

/** Puts options before a `--`, if there is one. */
function addArguments(...more) {
  const end = process.argv.indexOf("--");
  process.argv.splice(end === -1 ? process.argv.length : end, 0, ...more);
}

function onEmit(prototype, listener) {
  const emit = prototype.emit;
  prototype.emit = function (type, ...rest) {
    if (typeof type === "string") listener(this, type, ...rest);
    return emit.call(this, type, ...rest);
  };
}

/** Gives `act` what a file that matches `by` gets for this `request`. What `act` returns takes its place. */
function onRequire(request, by, act) {
  const Module = require("node:module");
  const load = Module._load;
  Module._load = function (asked, parent, ...rest) {
    const loaded = load.call(this, asked, parent, ...rest);
    return (asked === request && by.test(parent?.filename?.replaceAll("\\", "/")) && act(loaded)) || loaded;
  };
}

/** The file that the runner's `read` is given. */
function savedOutput() {
  return path.join(folder, `${start}.out`);
}

/** For a stand-in: runs the real program with the user's own output, and exits as it did. */
function runPlain(program, args) {
  process.exitCode = require("node:child_process").spawnSync(program, args, { stdio: "inherit" }).status ?? 1;
}

/**
 * For a stand-in: runs the real program, saves its output for the runner's `read`, and exits as it did.
 * `shown` gives what the user would have seen of a line of its standard output.
 * Only with `isMerged` do the two streams keep their order, and both are then shown as the standard output.
 */
function runSaved(program, args, shown, env = {}, { isMerged = false } = {}) {
  leave();
  const saved = fs.openSync(savedOutput(), "a");
  const options = { stdio: ["inherit", "pipe", "pipe"], env: { ...process.env, ...env } };
  const [file, ...words] = isMerged ? ["bash", "-c", 'exec "$@" 2>&1', "bash", program, ...args] : [program, ...args];
  const child = require("node:child_process").spawn(file, words, options);
  for (const name of ["stdout", "stderr"]) {
    // A reader such as `grep -q` may stop reading.
    process[name].on("error", () => {});
    let open = "";
    child[name].setEncoding("utf8").on("data", (text) => {
      // A last line may name the test that hangs, so it is saved before it ends.
      if (isMerged) fs.writeSync(saved, text);
      const lines = (open + text).split("\n");
      open = lines.pop();
      if (!isMerged && lines.length > 0) fs.writeSync(saved, `${lines.join("\n")}\n`);
      process[name].write(lines.map((line) => (name === "stdout" ? shown(line) : `${line}\n`)).join(""));
    });
  }
  child.on("error", () => {
    console.error(`${program}: command not found`);
    process.exit(127);
  });
  child.on("close", (code) => {
    process.exitCode = code ?? 1;
  });
}

module.exports = {
  ...{ plan, main, record, begin, leave, share, atExit, watchStep, describe, addArguments, onEmit, runSaved },
  ...{ beginInScript, onRequire, savedOutput, runPlain, unseenPattern, escaped },
  isPartOfStart: start !== undefined,
  isTaken: () => isRunner,
  leavesOut: (file) => others.has(file),
  hasSeen: (file, titles) => seen.has(JSON.stringify([file, titles])),
};
// A reporter may be loaded by the runner's own module loader, which would run this file a second time.
globalThis[Symbol.for("tgp.hooks")] = module.exports;
