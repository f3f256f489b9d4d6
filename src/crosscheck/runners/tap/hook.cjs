// tap starts a process for each test file and parses the TAP that it prints. This listens to tap's own parser.
const tgp = require("../node.cjs");
const fs = require("node:fs");
const path = require("node:path");

const CLI = /\/(\.bin\/tap|tap\/(bin\/run\.js|dist\/esm\/run\.mjs))$/;
const ASKS_ONLY = /^(-h|--help|-v|--version|build|config|list|plugin|report|version)$/;
if (CLI.test(tgp.main) && !process.argv.some((word) => ASKS_ONLY.test(word))) {
  const isBefore18 = fs.realpathSync(tgp.main).endsWith("run.js");
  // Before version 18, tap starts itself again under nyc.
  if (!tgp.isPartOfStart) {
    const { wanted, isListed } = tgp.begin("tap");
    tgp.share();
    process.argv = process.argv.filter((word) => !/^(-b|--bail)$/.test(word));
    tgp.addArguments(tgp.plan.bails ? "--bail" : "--no-bail");
    // A part of the tests cannot reach the coverage that all of them must.
    const uncovered = isBefore18
      ? ["--no-coverage", "--no-check-coverage"]
      : ["--disable-coverage", "--allow-empty-coverage"];
    if (isListed) tgp.addArguments(...uncovered, ...wanted.map((file) => path.relative(process.cwd(), file)));
  }
  listen();
}

function listen() {
  const ends = new Map();
  let root;
  tgp.onEmit(require("node:events").prototype, (emitter, type, test) => {
    if (type === "subtestEnd") ends.get(test)?.();
    if (type !== "subtestAdd" || !test?.command || !test.parser) return;
    if (!root) {
      root = emitter;
      tgp.leave();
      root.parser.on("complete", ({ bailout }) => bailout || tgp.record("finished"));
    }
    delete test.env.TGP_TESTS;
    ends.set(test, followFile(test, path.resolve(test.cwd ?? "", test.options.file ?? test.name)));
  });
}

/** Gives what to call when the file's process has ended. Its stderr goes straight to the user, so only the exit code is known. */
function followFile(test, file) {
  tgp.record("opened", { file });
  const own = followTest(test.parser, file, []);
  return () => {
    const { exitCode, signal } = test.options;
    const thrown = own.failure && !own.failure.how && own.checks === 1 ? own.failure.message : undefined;
    if (!own.hasSubtests && (thrown || (own.checks === 0 && exitCode)))
      return tgp.record("unloaded", {
        files: [file],
        message: thrown ?? `It ended with code ${exitCode} before any test.`,
      });
    if (own.checks > 0) report(own, { file, titles: [] });
    if (signal || own.wasCutShort || test.parser.bailedOut) return;
    if (exitCode && test.parser.ok) tgp.record("fault", { message: `${file} ended with code ${exitCode}.` });
    tgp.record("closed", { file });
  };
}

/** A test is a subtest of the TAP. Its own assertions decide its outcome, and the line that sums up a subtest is not one. */
function followTest(parser, file, titles) {
  const own = { checks: 0, hasSubtests: false, failure: undefined, wasCutShort: false };
  let last;
  parser.on("child", (child) => {
    own.hasSubtests = true;
    const named = { file, titles: [...titles, child.name] };
    tgp.record("began", named);
    last = { named, seen: followTest(child, file, named.titles) };
  });
  parser.on("assert", ({ ok, name, skip, todo, diag }) => {
    const subtest = last;
    last = undefined;
    if (skip || todo) return tgp.record("result", { file, titles: [...titles, name], outcome: "skipped" });
    if (subtest) return report(subtest.seen, subtest.named);
    own.checks++;
    if (!ok) own.failure ??= failureOf(name, diag ?? {});
  });
  parser.on("complete", () => {
    own.wasCutShort = last !== undefined || !(parser.planEnd >= 0);
  });
  return own;
}

function report({ checks, hasSubtests, failure, wasCutShort }, named) {
  if (failure) tgp.record("result", { ...named, outcome: "failed", ...failure });
  else if (!wasCutShort && (checks > 0 || !hasSubtests)) tgp.record("result", { ...named, outcome: "passed" });
}

function failureOf(name, { tapCaught, type, diff, stack, expired }) {
  const text = [tapCaught && type ? `${type}: ${name}` : name, diff, stack?.split("\n", 1)[0]]
    .filter(Boolean)
    .join("\n");
  return { how: expired ? "timed_out" : tapCaught || type ? undefined : "assertion", message: text };
}
