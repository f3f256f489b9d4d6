#!/usr/bin/env node
// Loads the bundles in dist/ through V8's code cache, one cache for each command.
// Compiling them afresh would take longer than most commands do.
const fs = require("node:fs");
const { dirname, join } = require("node:path");
const { Script } = require("node:vm");

const dist = join(dirname(__dirname), "dist");
const command = process.argv.slice(2, 5).find((word) => /^[a-z]+$/.test(word)) ?? "";
const entry = command === "hooks" ? `hooks-${/^[a-z-]+$/.exec(process.argv[4]) ?? ""}` : command;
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

function load(name) {
  if (!name.startsWith("./")) return require(name);
  if (loaded.has(name)) return loaded.get(name);
  const filename = join(dist, name);
  const source = fs.readFileSync(filename, "utf8");
  const key = `${name.slice(2)}-${source.slice(2, 18)}-${entry}-${process.version}-${process.arch}`;
  const cachedData = inFirstUsableFolder((folder) => fs.readFileSync(join(folder, key)));
  const script = new Script(source, { filename, cachedData });
  if (!cachedData || script.cachedDataRejected) {
    // At exit the cache holds the functions that this command ran, and no others.
    process.on("exit", (code) => {
      if (code !== 0 && code < 3) return;
      inFirstUsableFolder((folder) => {
        fs.mkdirSync(folder, { recursive: true });
        fs.writeFileSync(join(folder, `${key}.${process.pid}`), script.createCachedData());
        fs.renameSync(join(folder, `${key}.${process.pid}`), join(folder, key));
      });
    });
  }
  const bundle = { exports: {} };
  script.runInThisContext()(bundle, bundle.exports, load, dist);
  loaded.set(name, bundle.exports);
  return bundle.exports;
}

if (!fs.existsSync(dist)) {
  console.error(`tgp is not built. Run "npm run build" in ${dirname(dist)}`);
  process.exit(1);
}
load(entry === "hooks-agent-tool" ? "./agent-tool.cjs" : "./tgp.cjs");
