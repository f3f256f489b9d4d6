// Stands in for `cargo nextest run`. nextest prints JSON beside its usual output, which goes to stderr.
const tgp = require("../node.cjs");
const { targetOptions } = require("../cargo/targets.cjs");
const fs = require("node:fs");

const given = process.argv.slice(2);
const at = given.indexOf("nextest") + 2;

if (!/^r(un)?$/.test(given[at - 1]) || given.includes("--no-run")) {
  tgp.leave();
  tgp.runPlain("cargo", given);
} else {
  const { wanted, isListed } = tgp.begin("nextest", ["cargo", ...given]);
  const manifest = given.flatMap((word, index) =>
    word.startsWith("--manifest-path") || given[index - 1] === "--manifest-path" ? word : [],
  );
  const asked = ["metadata", "--no-deps", "--format-version=1", ...manifest];
  fs.writeFileSync(
    tgp.savedOutput(),
    require("node:child_process").spawnSync("cargo", asked, { maxBuffer: 2 ** 30 }).stdout ?? "",
  );
  const own = given.slice(at).filter((word, index, words) => {
    return !/^--(n?ff|(no-)?fail-fast|max-fail(=.*)?)$/.test(word) && words[index - 1] !== "--max-fail";
  });
  const hasFormat = own.some((word) => /^--message-format(=|$)/.test(word));
  const added = [
    tgp.plan.bails ? "--fail-fast" : "--no-fail-fast",
    ...(hasFormat ? [] : ["--message-format=libtest-json-plus"]),
    ...(isListed ? targetOptions(wanted, own) : []),
  ];
  const shown = (line) => (line.startsWith('{"type"') && !hasFormat ? "" : `${line}\n`);
  tgp.runSaved("cargo", [...given.slice(0, at), ...added, ...own], shown, { NEXTEST_EXPERIMENTAL_LIBTEST_JSON: "1" });
}
