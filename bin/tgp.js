#!/usr/bin/env node
// Loads the bundles in dist/ through V8's code cache, one cache for each command.
// Compiling them afresh would take longer than most commands do.
const fs = require("node:fs");
const { dirname, join } = require("node:path");
const { Script } = require("node:vm");

const dist = join(dirname(__dirname), "dist");
const [command, , hook] = process.argv.slice(2, 5).map((word) => (/^[a-z-]{3,20}$/.test(word) ? word : ""));
const entry = command === "hooks" ? `hooks-${hook}` : command;
const loaded = new Map();

// The second folder serves a package that was installed by another user.
function* cacheFolders() {
  yield join(dist, "cache");
  yield join(process.env.TGP_HOME || join(require("node:os").homedir(), ".tgp"), "cache");
}

function inFirstUsableFolder(action) {
  try {
    for (const folder of cacheFolders()) {
      try {
        return action(folder);
      } catch {}
    }
  } catch {}
}

function removeOtherBuilds(folder, build) {
  for (const file of fs.readdirSync(folder)) {
    const other = /\.cjs-([0-9a-f]{16})-/.exec(file)?.[1];
    if (other && other !== build) fs.rmSync(join(folder, file), { force: true });
  }
}

// The `require` of the bundles. build.mjs says which modules are "lazy:".
function load(name) {
  if (name.startsWith("lazy:")) return new Proxy({}, { get: (_, key) => load(name.slice(5))[key] });
  if (!loaded.has(name)) loaded.set(name, name.startsWith("./") ? runBundle(name) : require(name));
  return loaded.get(name);
}

function runBundle(name) {
  const filename = join(dist, name);
  const source = fs.readFileSync(filename).toString("latin1");
  const build = source.slice(2, 18);
  const key = `${name.slice(2).replaceAll("/", "-")}-${build}-${entry}-${process.version}-${process.arch}`;
  const stored = inFirstUsableFolder((folder) => fs.readFileSync(join(folder, key)));
  const script = new Script(source, { filename, cachedData: stored?.subarray(0, -1) });
  // A cache holds only the functions that have run, and the first calls may be unusual ones, such as --help.
  // So later calls add theirs too, ever more rarely. Its last byte counts the calls that have.
  const calls = script.cachedDataRejected === false ? stored.at(-1) : 0;
  if (calls < 2 || (calls < 20 && Math.random() < 1.5 / calls ** 2)) {
    process.on("exit", (code) => {
      if (code !== 0 && code < 3) return;
      inFirstUsableFolder((folder) => {
        fs.mkdirSync(folder, { recursive: true });
        fs.writeFileSync(
          join(folder, `${key}.${process.pid}`),
          Buffer.concat([script.createCachedData(), Buffer.of(calls + 1)]),
        );
        fs.renameSync(join(folder, `${key}.${process.pid}`), join(folder, key));
        removeOtherBuilds(folder, build);
      });
    });
  }
  const bundle = { exports: {} };
  script.runInThisContext()(bundle, bundle.exports, load, dist);
  return bundle.exports;
}

if (!fs.existsSync(dist)) {
  console.error(`tgp is not built. Run "npm run build" in ${dirname(dist)}`);
  process.exit(1);
}
load([`./tgp-${entry}.cjs`, `./tgp-${command}.cjs`].find((name) => fs.existsSync(join(dist, name))) ?? "./tgp.cjs");
