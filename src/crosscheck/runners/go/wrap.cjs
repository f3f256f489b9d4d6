// Stands in for `go test`. It asks for JSON, and shows the user the text that they asked for.
// GOFLAGS=-json would also reach `go vet`, which then exits 0 whatever it finds.
const tgp = require("../node.cjs");
const fs = require("node:fs");
const path = require("node:path");

const given = process.argv.slice(2);
const at = given.indexOf("test") + 1;
const end = given.includes("-args") ? given.indexOf("-args") : given.length;
const has = (name) => given.slice(0, end).some((word) => new RegExp(`^--?(test\\.)?${name}(=|$)`).test(word));

if (
  given.slice(0, at - 1).some((word, index) => word !== "-C" && given[index - 1] !== "-C") ||
  has("c") ||
  has("list")
) {
  tgp.leave();
  tgp.runPlain("go", given);
} else {
  const { wanted, isListed } = tgp.begin("go");
  const folder = given.includes("-C") ? path.resolve(given[given.indexOf("-C") + 1]) : process.cwd();
  const own = given.slice(at, end).filter((word) => !/^--?(test\.)?failfast/.test(word));
  const chosen = wanted && isListed ? narrowed(own, wanted, folder) : own;
  // In the copy a test may be run again to see whether it is flaky, so Go must not answer from its cache.
  const added = ["-json", ...(tgp.plan.goesOn ? ["-count=1"] : []), ...(tgp.plan.bails ? ["-failfast"] : [])];
  // go vet is a linter, and has had its turn in the whole run.
  if (wanted) added.push("-vet=off");
  const [before, after] = own[0] === "-C" ? [chosen.slice(0, 2), chosen.slice(2)] : [[], chosen];
  tgp.runSaved("go", [...given.slice(0, at), ...before, ...added, ...after, ...given.slice(end)], asText());
}

/** Only the packages of these files, and only their tests that have no result yet. */
function narrowed(words, files, folder) {
  const isPackage = (word, index) =>
    /^\.(\.\.)?$|^\.\/|\/\.\.\.$/.test(word) && !/^-(?!v$|race$|short$|cover$)[\w.]+$/.test(words[index - 1] ?? "");
  const packages = new Set(files.map((file) => `./${path.relative(folder, path.dirname(file))}`));
  const names = files.flatMap((file) =>
    [...fs.readFileSync(file, "utf8").matchAll(/^func ((?:Test|Example|Fuzz)[^\s(]*)\(/gm)]
      .map(([, name]) => name)
      .filter((name) => !tgp.plan.seen.some(([other, [title]]) => other === file && title.split("/")[0] === name)),
  );
  const only = has("run") || (names.length === 0 && tgp.plan.seen.length === 0) ? [] : [`-run=^(${names.join("|")})$`];
  const first = words.findIndex(isPackage);
  return [
    ...words.flatMap((word, index) => (index === first ? [...packages] : isPackage(word, index) ? [] : word)),
    ...only,
  ];
}

/** Without -v, Go shows a test's output only if it fails. */
function asText() {
  const held = new Map();
  return (line) => {
    if (has("json") || !line.startsWith('{"')) return `${line}\n`;
    let event;
    try {
      event = JSON.parse(line);
    } catch {
      return `${line}\n`;
    }
    const { Action, Package, Test, Output = "" } = event;
    if (has("v")) return Output;
    if (!Test && Action !== "fail") return Output === "PASS\n" ? "" : Output;
    const key = `${Package} ${Test?.split("/")[0] ?? ""}`;
    if (!/^\s*(=== |--- (PASS|SKIP))/.test(Output)) held.set(key, (held.get(key) ?? "") + Output);
    if (Test?.includes("/") || !["pass", "fail", "skip"].includes(Action)) return "";
    const keys = Test ? [key] : [...held.keys()].filter((other) => other.startsWith(key));
    const text = keys.map((other) => held.get(other) ?? "").join("");
    for (const other of keys) held.delete(other);
    return Action === "fail" ? text : "";
  };
}
