// Stands in for `bun test`, and saves its output and then a JUnit report.
const tgp = require("../node.cjs");
const fs = require("node:fs");
const path = require("node:path");

const given = process.argv.slice(2);
const at = given.indexOf("test") + 1;

if (!given.slice(0, at - 1).every((word) => word.startsWith("-"))) {
  // As in `bun run test`, whose script has to find this stand-in again.
  process.env.PATH = [path.join(__dirname, "../bin-bun"), process.env.PATH].join(path.delimiter);
  const real = process.env.PATH.split(path.delimiter)
    .slice(1)
    .map((folder) => path.join(folder, "bun"))
    .find(fs.existsSync);
  tgp.runPlain(real, given);
} else {
  const { wanted, isListed } = tgp.begin("bun", ["bun", ...given]);
  const [words, report] = [given.slice(at), `${tgp.savedOutput()}.xml`];
  const isDots = take(words, "--reporter") === "dots";
  const configured = /^junit\s*=\s*["'](.+)["']/m.exec(
    fs.existsSync("bunfig.toml") ? fs.readFileSync("bunfig.toml") : "",
  );
  const ownReport = take(words, "--reporter-outfile") ?? configured?.[1];
  const added = ["--reporter=junit", `--reporter-outfile=${report}`, ...(isDots ? ["--dots"] : [])];
  const files = isListed ? wanted.map((file) => `./${path.relative(process.cwd(), file)}`) : [];
  const kept = words.filter(
    (word, index) => !/^--bail(=|$)/.test(word) && !(words[index - 1] === "--bail" && Number(word)),
  );
  tgp.runSaved("bun", [...given.slice(0, at), ...added, ...kept, ...files], (line) => `${line}\n`);
  process.once("beforeExit", () => {
    if (!fs.existsSync(report)) return;
    fs.appendFileSync(tgp.savedOutput(), fs.readFileSync(report));
    if (ownReport) fs.cpSync(report, ownReport);
  });
}

/** Removes an option from `words`, and gives its value. */
function take(words, option) {
  const index = words.findIndex((word) => word === option || word.startsWith(`${option}=`));
  if (index === -1) return undefined;
  return words[index] === option ? words.splice(index, 2)[1] : words.splice(index, 1)[0].slice(option.length + 1);
}
