// Stands in for `cargo test`. Stable Rust has no machine-readable test output, but cargo's own messages
// tell which source each test program was built from.
const tgp = require("../node.cjs");
const fs = require("node:fs");
const path = require("node:path");

const TARGET = /^--(lib|bins?|tests?|examples?|bench(es)?|all-targets|doc)(=|$)/;
const given = process.argv.slice(2);
const at = given.indexOf("test") + 1;
const end = given.includes("--") ? given.indexOf("--") : given.length;
const isOption = (word, index) => /^[-+]/.test(word) || /^(--color|--config|-[CZ])$/.test(given[index - 1]);

if (!given.slice(0, at - 1).every(isOption) || given.includes("--no-run") || given.includes("--list")) {
  tgp.leave();
  process.exitCode = require("node:child_process").spawnSync("cargo", given, { stdio: "inherit" }).status ?? 1;
} else {
  const { wanted, isListed } = tgp.begin("cargo");
  const loud = (words) => words.filter((word) => !/^(-q|--quiet|--no-fail-fast|--format=terse)$/.test(word));
  const own = loud(given.slice(at, end));
  const hasFormat = own.some((word) => word.startsWith("--message-format"));
  const added = [
    ...(tgp.plan.bails ? [] : ["--no-fail-fast"]),
    ...(hasFormat ? [] : ["--message-format=json-render-diagnostics"]),
    ...(wanted && isListed && !own.some((word) => TARGET.test(word)) ? targetsOf(wanted) : []),
  ];
  const skips = tgp.plan.seen.flatMap(([, [title]]) => ["--skip", title]);
  const forTests = [...loud(given.slice(end + 1)), ...(skips.length > 0 ? ["--exact", ...skips] : [])];
  const args = [...loud(given.slice(0, at)), ...added, ...own, ...(forTests.length > 0 ? ["--", ...forTests] : [])];
  const shown = (line) => (line.startsWith('{"reason"') && !hasFormat ? "" : `${line}\n`);
  tgp.runSaved("cargo", args, shown, { CARGO_TERM_QUIET: "false" }, { isMerged: true });
}

/** Doctests are built one by one, which takes longer than all else. */
function targetsOf(files) {
  const names = files.map((file) => /^(.*)\/tests\/([^/]+?)(\.rs|\/.*)$/.exec(file));
  const isTarget = (match) =>
    match &&
    [`${match[2]}.rs`, `${match[2]}/main.rs`].some((name) => fs.existsSync(path.join(match[1], "tests", name))) &&
    !/\[\[test\]\]|autotests/.test(textOf(path.join(match[1], "Cargo.toml")) || "autotests");
  if (names.every(isTarget)) return [...new Set(names.map((match) => `--test=${match[2]}`))];
  return files.some((file) => textOf(file).includes("```")) ? [] : ["--tests"];
}

function textOf(file) {
  return fs.existsSync(file) ? fs.readFileSync(file, "utf8") : "";
}
