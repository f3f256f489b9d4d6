const fs = require("node:fs");
const path = require("node:path");

const TARGET = /^--(lib|bins?|tests?|examples?|bench(es)?|all-targets|doc)(=|$)/;

/** The options that build only what holds these test files, unless `words` choose the targets already. */
exports.targetOptions = (files, words) => (words.some((word) => TARGET.test(word)) ? [] : targetsOf(files));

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
