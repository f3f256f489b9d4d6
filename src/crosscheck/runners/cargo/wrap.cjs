// Stands in for `cargo test`. Stable Rust has no machine-readable test output, but cargo's own messages
// tell which source each test program was built from.
const tgp = require("../node.cjs");
const { targetOptions } = require("./targets.cjs");

const given = process.argv.slice(2);
const at = given.indexOf("test") + 1;
const end = given.includes("--") ? given.indexOf("--") : given.length;
const isOption = (word, index) => /^[-+]/.test(word) || /^(--color|--config|-[CZ])$/.test(given[index - 1]);

if (!given.slice(0, at - 1).every(isOption) || given.includes("--no-run") || given.includes("--list")) {
  tgp.leave();
  tgp.runPlain("cargo", given);
} else {
  const { wanted, isListed } = tgp.begin("cargo");
  const loud = (words) => words.filter((word) => !/^(-q|--quiet|--no-fail-fast|--format=terse)$/.test(word));
  const own = loud(given.slice(at, end));
  const hasFormat = own.some((word) => word.startsWith("--message-format"));
  const added = [
    ...(tgp.plan.bails ? [] : ["--no-fail-fast"]),
    ...(hasFormat ? [] : ["--message-format=json-render-diagnostics"]),
    ...(wanted && isListed ? targetOptions(wanted, own) : []),
  ];
  const skips = tgp.plan.seen.flatMap(([, [title]]) => ["--skip", title]);
  const forTests = [...loud(given.slice(end + 1)), ...(skips.length > 0 ? ["--exact", ...skips] : [])];
  const args = [...loud(given.slice(0, at)), ...added, ...own, ...(forTests.length > 0 ? ["--", ...forTests] : [])];
  const shown = (line) => (line.startsWith('{"reason"') && !hasFormat ? "" : `${line}\n`);
  tgp.runSaved("cargo", args, shown, { CARGO_TERM_QUIET: "false" }, { isMerged: true });
}
