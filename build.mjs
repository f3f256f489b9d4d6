// Builds dist/ from src/, after installing the build tools if this is a fresh clone.
import { execSync, spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { fileURLToPath } from "node:url";

// Each of these becomes a file of its own, so that only the commands that use it pay to read it.
const LIBRARIES = [
  "yaml",
  "cross-spawn",
  "fast-xml-parser",
  "tinyglobby",
  "chokidar",
  "jsonc-parser",
  "smol-toml",
  "mdast-util-from-markdown",
  "@secretlint/secretlint-rule-preset-recommend",
  "@agentclientprotocol/sdk",
  "@vscode/tree-sitter-wasm",
];

// Node's own modules that take long to load, and that most calls do without.
const SLOW_BUILTINS = /^node:(child_process|crypto|net|os|readline|stream|tty|v8|zlib)$/;

// The parser and the grammars that src/crosscheck/syntax/ asks for. The package has many more.
const GRAMMARS = ["", "-javascript", "-typescript", "-tsx", "-python", "-go", "-rust", "-java"];

// The commands that are called all the time get a bundle each, without the other commands.
// Listed are the modules that it keeps of those which the dispatchers can load.
const DISPATCHERS = /[\\/]src[\\/](main|app[\\/]table[\\/][\w-]+|cli[\\/]handlers)\.ts$/;
const OWN_BUNDLES = {
  next: ["./cli/main.ts", "../agent/next.ts"],
  status: ["./cli/main.ts", "../agent/next.ts"],
  done: ["./cli/main.ts", "../agent/done.ts"],
  start: ["./cli/main.ts", "../agent/start.ts"],
  approve: ["./cli/main.ts", "./commands/approve.ts"],
  signoff: ["./cli/main.ts", "./commands/signoff.ts"],
  prove: ["./cli/main.ts", "./commands/prove.ts"],
  evaluate: ["./app/agent/job-main.ts"],
  hooks: ["./hooks/main.ts", "./cli/main.ts", "./commands/hooks.ts"],
  doctor: ["./cli/main.ts", "./commands/doctor.ts"],
};

// Code that is only there costs time too. The quickest commands leave out what they seldom need, and then load it from
// tgp-rare.cjs. That file has its own copy of each module, so nothing listed here may share state with its caller.
const QUICKEST = ["next", "status", "done", "start"];
const RARE = [
  "app/call/sharing.ts",
  "store/archive.ts",
  "store/catalog.ts",
  "store/history.ts",
  "verify/branch-run.ts",
  "verify/covered-in-tree.ts",
  "workflow/parse/config.ts",
  "workflow/parse/workflow.ts",
];

process.chdir(dirname(fileURLToPath(import.meta.url)));
installBuildTools();
const { build } = await import("esbuild");
const { version } = JSON.parse(readFileSync("package.json", "utf8"));

const forNode = {
  bundle: true,
  platform: "node",
  format: "cjs",
  target: "node20.19",
  mainFields: ["module", "main"],
  minify: true,
  legalComments: "none",
  metafile: true,
  write: false,
  outdir: "dist",
  outExtension: { ".js": ".cjs" },
  // bin/tgp.js runs these as plain scripts, where import() has no loader.
  supported: { "dynamic-import": false },
  logLevel: "warning",
};

const define = { TGP_VERSION: JSON.stringify(version), TGP_BUILD: '"@build-id@"' };
const source = (entryPoints, ...plugins) =>
  build({ ...forNode, entryPoints, define, plugins: [librariesApart(), ...plugins] });

const results = await Promise.all([
  source({
    tgp: "src/main.ts",
    "tgp-hooks-agent-tool": "src/hooks/agent/tool-entry.ts",
    crosscheck: "src/crosscheck/index.ts",
  }),
  ...Object.entries(OWN_BUNDLES).map(([name, kept]) =>
    source({ [`tgp-${name}`]: "src/main.ts" }, keepingOnly(kept), ...(QUICKEST.includes(name) ? [rareApart()] : [])),
  ),
  build({
    ...forNode,
    stdin: {
      contents: RARE.map((file) => `exports["${file}"] = () => require("./${file}");`).join(""),
      resolveDir: "src",
    },
    outdir: undefined,
    outfile: "dist/tgp-rare.cjs",
    define,
    plugins: [librariesApart()],
  }),
  build({
    ...forNode,
    entryPoints: Object.fromEntries(LIBRARIES.map((name) => [name, name])),
    // A script has no import.meta, and tinyglobby hands its url to createRequire as it loads.
    // Nor has it a __filename, without which tree-sitter takes itself to be in a browser.
    define: { "import.meta.url": "__dirname", __filename: "__dirname" },
    plugins: [withoutOwnRequire()],
  }),
  build({
    ...forNode,
    entryPoints: { "mcp-sdk": "src/mcp/sdk.ts" },
    alias: { "@modelcontextprotocol/server/_shims": "./src/mcp/sdk-shims.ts" },
    plugins: [withoutUnusedSchemas()],
  }),
  build({ ...forNode, entryPoints: { hono: "src/server/http/hono.ts" } }),
  build({
    entryPoints: { canvas: "src/canvas/main.tsx", highlighter: "src/canvas/diff/highlighter.ts" },
    target: ["chrome120", "firefox120", "safari17"],
    bundle: true,
    minify: true,
    legalComments: "none",
    metafile: true,
    write: false,
    outdir: "dist",
  }),
]);
assertLight(results);
writeDist(results);
noteSource();

function installBuildTools() {
  if (existsSync("node_modules/esbuild")) return;
  if (process.env.npm_config_global === "true" || process.env.npm_config_location === "global") {
    console.error(
      "tgp cannot be installed globally straight from source: npm leaves out the build tools.\n" +
        "Pack it first, then install the file:\n\n" +
        `  npm pack --allow-git=all <the same git URL or folder>\n  npm install -g ./tgp-*.tgz\n`,
    );
    process.exit(1);
  }
  execSync("npm ci --include=dev --ignore-scripts --no-audit --no-fund", { stdio: ["ignore", 2, 2] });
}

// bin/tgp.js loads a "lazy:" module when the first of its exports is used, so that an import alone costs nothing.
function librariesApart() {
  const filter = new RegExp(`^(${LIBRARIES.join("|")})$`);
  const apart = (path, kind) => ({ path: kind === "dynamic-import" ? path : `lazy:${path}`, external: true });
  return {
    name: "libraries-apart",
    setup(bundler) {
      bundler.onResolve({ filter }, ({ path, kind }) => apart(`./${path}.cjs`, kind));
      bundler.onResolve({ filter: SLOW_BUILTINS }, ({ path, kind }) => apart(path, kind));
      // Like tgp-rare.cjs, it has its own copy of the modules below it.
      bundler.onResolve({ filter: /\.\.\/crosscheck\/index\.ts$/ }, ({ kind }) => apart("./crosscheck.cjs", kind));
      bundler.onResolve({ filter: /^\.\/sdk\.ts$/ }, () => ({ path: "./mcp-sdk.cjs", external: true }));
      bundler.onResolve({ filter: /\/hono\.ts$/ }, () => ({ path: "./hono.cjs", external: true }));
    },
  };
}

function rareApart() {
  return {
    name: "rare-apart",
    setup(bundler) {
      bundler.onResolve({ filter: /^\./ }, ({ kind, path, resolveDir, namespace }) => {
        if (namespace === "rare") return { external: true };
        const file = relative("src", join(resolveDir, path)).replaceAll("\\", "/");
        return kind === "dynamic-import" && RARE.includes(file) ? { path: file, namespace: "rare" } : null;
      });
      bundler.onLoad({ filter: /./, namespace: "rare" }, ({ path }) => ({
        contents: `module.exports = require("./tgp-rare.cjs")["${path}"]();`,
      }));
    },
  };
}

function keepingOnly(kept) {
  return {
    name: "keeping-only",
    setup(bundler) {
      const unmet = new Set(kept);
      bundler.onResolve({ filter: /^\./ }, ({ kind, importer, path }) => {
        if (kind !== "dynamic-import" || !DISPATCHERS.test(importer)) return null;
        unmet.delete(path);
        return kept.includes(path) ? null : { external: true };
      });
      bundler.onEnd(() => ({ errors: [...unmet].map((path) => ({ text: `No dispatcher loads ${path}.` })) }));
    },
  };
}

// The MCP SDK builds each of its schemas as it loads. Marked as pure, those that a stdio server never uses are dropped.
function withoutUnusedSchemas() {
  const schema = /^(const \w+Schema) = (.*|.*\n(?:[\t}\]].*\n)*?[}\]].*);$/gm;
  const mark = (source) => source.replace(schema, "$1 = /* @__PURE__ */ (() => $2)();");
  const filter = /@modelcontextprotocol[\\/]core[\\/]dist[\\/](schemas|auth)-.*\.mjs$/;
  return {
    name: "without-unused-schemas",
    setup: (bundler) => bundler.onLoad({ filter }, ({ path }) => ({ contents: mark(readFileSync(path, "utf8")) })),
  };
}

// tree-sitter makes a `require` of its own, which would hide the one that esbuild puts in place of import().
function withoutOwnRequire() {
  const without = (source) => source.replace(/var require = createRequire\(.*/, "");
  return {
    name: "without-own-require",
    setup: (bundler) =>
      bundler.onLoad({ filter: /tree-sitter\.js$/ }, ({ path }) => ({ contents: without(readFileSync(path, "utf8")) })),
  };
}

// Loading zod takes a tenth of `next`, and one import of a value from a file of schemas is enough.
function assertLight(builds) {
  const { inputs } = builds[0].metafile;
  const ways = new Map(["src/cli/main.ts", "src/app/agent/next.ts"].map((file) => [file, file]));
  for (const [file, way] of ways) {
    if (file.includes("node_modules/zod")) throw new Error(`tgp next would load zod: ${way}`);
    const imported = (inputs[file]?.imports ?? []).filter(
      ({ kind, path }) => kind === "import-statement" && !ways.has(path),
    );
    for (const { path } of imported) ways.set(path, `${way} > ${path}`);
  }
}

function writeDist(builds) {
  const files = builds.flatMap((result) => result.outputFiles);
  const hash = createHash("sha256");
  for (const file of files) hash.update(file.contents);
  const id = hash.digest("hex").slice(0, 16);
  if (existsSync("dist/tgp.cjs") && readFileSync("dist/tgp.cjs", "utf8").startsWith(`//${id}`)) return;

  rmSync("dist", { recursive: true, force: true });
  for (const file of files) {
    mkdirSync(dirname(file.path), { recursive: true });
    // The first line names the build, and bin/tgp.js keys V8's code cache by it.
    const stamped = () => `//${id}\n(function(module,exports,require,__dirname){${ascii(file.text)}\n})`;
    writeFileSync(file.path, file.path.endsWith(".cjs") ? stamped().replaceAll("@build-id@", id) : file.contents);
  }
  for (const name of GRAMMARS.map((grammar) => `tree-sitter${grammar}.wasm`)) {
    cpSync(`node_modules/@vscode/tree-sitter-wasm/wasm/${name}`, `dist/grammars/${name}`);
  }
  writeFileSync("dist/THIRD-PARTY-LICENSES.txt", licences(builds));
}

// For `tgp init --ci`, whose job installs the same tgp. npm builds a git URL in a clone too.
function noteSource() {
  const git = (...args) => spawnSync("git", ["--git-dir=.git", ...args], { encoding: "utf8" }).stdout?.trim() ?? "";
  const names = git("remote").split("\n");
  const name = names.includes("origin") ? "origin" : names[0];
  const remote = git("config", `remote.${name}.url`).replace(/^(https?:\/\/)[^/]*@/, "$1");
  const commit = git("rev-parse", "--verify", "--quiet", "HEAD");
  if (!remote || !commit) return rmSync("dist/built-from.json", { force: true });
  const seen = (...flags) => git("for-each-ref", ...flags, `refs/remotes/${name}`) !== "";
  writeFileSync(
    "dist/built-from.json",
    JSON.stringify({ remote, commit, unpushed: seen() && !seen("--contains=HEAD") }),
  );
}

// ASCII is read without decoding. esbuild escapes all else, except in regular expressions.
function ascii(code) {
  return code.replace(/[\u0080-\uffff]/g, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

function licences(builds) {
  const inputs = builds.flatMap((result) => Object.keys(result.metafile.inputs));
  const folders = new Set(inputs.map((path) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0]).filter(Boolean));
  return [...folders]
    .sort()
    .map((folder) => {
      const { name, version, license } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
      const file = readdirSync(folder).find((entry) => /^licen[cs]e/i.test(entry));
      return `${name} ${version} (${license})\n\n${file ? readFileSync(join(folder, file), "utf8").trim() : ""}\n`;
    })
    .join(`\n${"-".repeat(80)}\n\n`);
}
