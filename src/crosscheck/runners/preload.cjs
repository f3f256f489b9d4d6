// Every Node process of a test command loads this first.
const fs = require("node:fs");
const path = require("node:path");

// A tgp that runs inside the tests has hooks of its own.
const isOurs = path.dirname(process.env.TGP_TESTS ?? "") === __dirname;
if (isOurs && !process.argv[1]?.startsWith(__dirname) && require("node:worker_threads").isMainThread) {
  keepStandInFirst();
  const { watchStep } = require("./node.cjs");
  for (const hook of require("./hooks.json")) require(`./${hook}`);
  watchStep();
}

/** A version manager puts its own Node before the stand-in, which restores NODE_OPTIONS for a script that sets it. */
function keepStandInFirst() {
  const own = path.join(__dirname, "bin-node");
  const folders = (process.env.PATH ?? "").split(path.delimiter);
  delete process.env.TGP_FINDING_NODE;
  if (!fs.existsSync(own) || folders.find((folder) => fs.existsSync(path.join(folder, "node"))) === own) return;
  process.env.PATH = [own, ...folders.filter((folder) => folder !== own)].join(path.delimiter);
}
