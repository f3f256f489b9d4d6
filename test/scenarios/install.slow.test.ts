// Each way to install that docs/platforms.md gives, as it is written there. These use the npm registry.
import { readFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { describe, expect, test } from "vitest";
import { freshClone } from "../support/fresh-clone.ts";
import { type Folder, PACKAGE, WINDOWS } from "../support/sandbox.ts";
import { FIX, SLUGS } from "../support/slug-project.ts";

/** The folder of a Node that is new enough for npm 12. .ci/run installs one. */
const NEWER_NODE = process.env.TGP_TEST_NODE;

function documented(from: string): string {
  const row = readFileSync(`${PACKAGE}/docs/platforms.md`, "utf8")
    .split("\n")
    .find((line) => line.startsWith(`| ${from} |`));
  return [...row.matchAll(/`(.*?)`/g)].map(([, command]) => command).join(" && ");
}

function withNpm(major: string) {
  const { box, source, env, url } = freshClone();
  const [npm, global] = [box.folder("npm").dir, box.folder("global").dir];
  const PATH = [join(npm, "bin"), NEWER_NODE, env.PATH].join(delimiter);
  const typed = (folder: Folder, line: string) =>
    folder.with({ ...env, PATH, npm_config_prefix: global }).exec("sh", ["-c", line.replace("git+<url>", url)]);
  const succeeds = (folder: Folder, line: string) => {
    const { code, stdout, stderr } = typed(folder, line);
    expect(code, stdout + stderr).toBe(0);
    return stdout;
  };
  succeeds(source, `npm install -g --prefix "${npm}" npm@${major}`);
  expect(succeeds(source, "npm --version").split(".")[0]).toBe(major);
  return { box, source, typed, succeeds, tgp: join(global, "bin/tgp") };
}

function expectProveAndRun(source: Folder, tgp: string): void {
  const { box } = source.write({ dist: null, node_modules: null });
  const agent = `for (const [path, text] of Object.entries(${JSON.stringify(FIX)})) fs.writeFileSync(path, text); console.log("Kept digits.")`;
  const config = {
    commands: { test: "node --test", lint: null },
    agents: { mine: { command: ["node", "-e", agent] } },
  };
  const repo = box.repo({ ...SLUGS, ".tgp/config.yaml": JSON.stringify(config) });
  repo.git("switch", "-qc", "work");
  // New behaviour needs a person, and a statement is only noticed where the parsers were installed too.
  const { state } = repo.exec(tgp, ["run", "change", "--agent", "mine", "--title", "Keep digits"]).json;
  expect(state).toBe("awaiting_approval");
  expect(repo.exec(tgp, ["prove"]).json).toMatchObject({
    ok: true,
    proved: [expect.stringContaining("keeps digits")],
    statements: { noticed: 1 },
  });
}

describe.runIf(NEWER_NODE && !WINDOWS).each(["11", "12"])(
  "on npm %s, prove and run work",
  { timeout: 600_000 },
  (major) => {
    test("from a clone's tarball", () => {
      const { source, succeeds, tgp } = withNpm(major);
      succeeds(source, documented("A clone, for all your repositories"));
      expectProveAndRun(source, tgp);
    });

    test("from a git URL", () => {
      const { box, source, succeeds, tgp } = withNpm(major);
      succeeds(box.folder("elsewhere"), documented("A git URL, for all your repositories"));
      expectProveAndRun(source, tgp);
    });

    test.runIf(major === "11")(
      "but a global install straight from a git URL fails, and names the way that works",
      () => {
        const { box, typed } = withNpm(major);
        const { code, stderr } = typed(box.folder("elsewhere"), "npm install -g git+<url>");
        expect([code, stderr]).toEqual([1, expect.stringContaining("npm pack --allow-git=all")]);
      },
    );

    test("from a git URL, in one project", () => {
      const { box, source, succeeds } = withNpm(major);
      const project = box.folder("project").write({ "package.json": "{}" });
      succeeds(project, documented("A git URL, for one project"));
      if (major === "12") succeeds(project.write({ ".npmrc": "allow-git=root\n" }), "npm ci");
      expectProveAndRun(source, project.path("node_modules/.bin/tgp"));
    });
  },
);
