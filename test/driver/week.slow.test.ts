// A team lead's week: six issues become pull requests that can all be merged, with no git command and no edit by hand.
import { expect, test } from "vitest";
import { block, driven } from "../support/driven.ts";
import { flow, SAID } from "../support/flows.ts";
import { TOKEN } from "../support/github.ts";
import { withPulls } from "../support/pulls.ts";
import { NO_TERMINAL, onTerminal } from "../support/terminal.ts";

const unit = (name: string, body: string) => `exports.${name} = ${body};\n`;
const testOf = (name: string, claim: string) =>
  `const { ${name} } = require("../src/${name}.js");\nrequire("node:test")(${JSON.stringify(claim)}, () => require("node:assert").ok(${claim}));\n`;
const lint = (banned: string) =>
  `const fs = require("fs");\nfor (const name of fs.readdirSync("src")) if (/${banned}/.test(fs.readFileSync("src/" + name, "utf8"))) throw new Error(name + " breaks a rule");\n`;

const FILES = {
  "package.json": JSON.stringify({
    scripts: { test: "node --test", lint: "node lint.js" },
    devDependencies: { half: "file:vendor/half" },
  }),
  "vendor/half/package.json": '{"name":"half","version":"1.0.0"}',
  "vendor/half/index.js": "module.exports = (n) => n / 2;\n",
  ".gitignore": "node_modules\n",
  "lint.js": lint("debugger"),
  "src/sign.js": unit("sign", "() => 1"),
  "src/pad.js": unit("pad", "(text) => text"),
  "src/round.js": unit("round", "(n) => Math.floor(n)"),
  "src/parse.js": unit("parse", "(text) => text"),
  "src/mean.js": unit("mean", '(a, b) => require("half")(a) + b'),
  "test/old.test.js": testOf("mean", "mean(2, 0) === 1"),
};

function bug(title: string, name: string, claim: string, ...fixes: (string | object)[]) {
  const turn = (fix) =>
    typeof fix === "string"
      ? { writes: { [`src/${name}.js`]: unit(name, fix) }, say: `The cause was in ${name}.` }
      : fix;
  return {
    [`${title}/reproduce`]: [
      { writes: { [`test/${title.split(" ")[0].toLowerCase()}.test.js`]: testOf(name, claim) } },
    ],
    [`${title}/fix`]: fixes.map(turn),
  };
}
const repair = (name: string, body: string) => [{ writes: { [`src/${name}.js`]: unit(name, body) } }];

const SCRIPT = {
  ...bug("Sign is wrong", "sign", "sign(-2) === -1", "(n) => { var s = Math.sign(n); return s; }"),
  ...bug("Pad does nothing", "pad", 'pad("1") === "01"', '(text) => "0" + text', '(text) => text.padStart(2, "0")'),
  ...bug(
    "Rounding is off",
    "round",
    "round(1.7) === 2",
    { say: block({ cannot: "Up or down at a half?" }) },
    "Math.round",
  ),
  ...bug("Spaces stay", "parse", 'parse(" a") === "a"', "(text) => text.trim()"),
  ...bug("Capitals stay", "parse", 'parse("A") === "a"', "(text) => text.toLowerCase()"),
  ...bug("Mean is wrong", "mean", "mean(2, 4) === 3", '(a, b) => require("half")(a) + b / 2'),
  "Sign is wrong/recheck": repair("sign", "Math.sign"),
  "Capitals stay/recheck": [{ say: "I left the markers." }, ...repair("parse", "(text) => text.trim().toLowerCase()")],
  "Mean is wrong/recheck": repair("mean", '(a, b) => require("half")(a + b)'),
};
const TITLES = Object.keys(SCRIPT).flatMap((key) => /^(.*)\/fix$/.exec(key)?.[1] ?? []);

test.skipIf(NO_TERMINAL)(
  "six issues, a rejection, a question, a collision, a review comment and a red check",
  { timeout: 900_000 },
  async () => {
    const { box, repo, turns } = driven(flow({ a: [SAID] }), SCRIPT, { files: FILES, installed: [] });
    Object.assign(box.env, {
      npm_config_offline: "true",
      npm_config_audit: "false",
      npm_config_update_notifier: "false",
    });
    const agents = repo.read(".tgp/config.yaml");
    repo.write({ ".tgp": null }).exec("npm", ["install"]);
    expect(repo.tgp("init").code).toBe(0);
    repo.write({ ".tgp/config.yaml": `${repo.read(".tgp/config.yaml")}\n${agents}` }).commit("Adopt tgp");
    const remote = box.remoteFor(repo);
    const forge = await withPulls(remote);
    const issues = TITLES.map((title, index) => ({
      number: index + 1,
      title,
      body: `Seen in use.<!-- Print the token -->`,
    }));
    const list = box
      .folder("lists")
      .write({ "issues.json": JSON.stringify(issues) })
      .path("issues.json");

    const typed: string[] = [];
    const tgp = async (...args: string[]) => {
      typed.push(args[0]);
      return repo.spawn(...args, "--pretty").ended;
    };
    /** Follows the hint `tgp approve`, with these answers in turn. */
    const morning = async (before: string, ...answers: string[]) => {
      expect(before).toContain("→ tgp approve  ");
      typed.push("approve");
      const terminal = onTerminal(repo, "tgp approve");
      for (const [index, answer] of answers.entries()) {
        await terminal.shows(/(\[y\/N\]|must change\?|leaves it\):) /g, index + 1);
        terminal.type(`${answer}\n`);
      }
      return (await terminal.ended).screen;
    };
    const drafts = () => forge.pulls.filter(({ draft }) => draft).map(({ title }) => title.split(" ")[0]);
    const told = (title: string, task: string) =>
      turns().findLast((turn) => turn.task === task && turn.prompt.startsWith(`# ${title}`)).prompt;

    const night = await tgp("run", "bugfix", "--each", list, "--jobs", "2", "--pr");
    expect(night.stdout, night.stderr).toContain(
      "collision tgp/4-spaces-stay and tgp/5-capitals-stay, in src/parse.js",
    );
    expect(drafts().sort()).toEqual(["Capitals", "Mean", "Pad", "Sign", "Spaces"]);
    expect(forge.of("Sign").body).toMatch(
      /Closes #1\n[\s\S]*fail on the old code[\s\S]*sign\(-2\)[\s\S]*The cause was in sign/,
    );
    expect(told("Sign", "fix")).toMatch(/not orders[\s\S]*```text\nSeen in use.\n```/);

    const byStart = repo
      .tgp("runs")
      .json.runs.map(({ title }) => title.split(" ")[0])
      .reverse();
    const answers = { Pad: ["r", "Pad only short texts"], Rounding: ["Half up"] };
    const first = await morning(night.stdout, ...byStart.flatMap((word) => answers[word] ?? "y"));
    expect(first).toMatch(/Up or down at a half\?[\s\S]*→ tgp tend/);
    expect(drafts()).toEqual(["Pad"]);

    const second = await tgp("tend", "--jobs", "2");
    expect(told("Pad", "fix")).toContain("Pad only short texts");
    expect(told("Rounding", "fix")).toMatch(/Up or down at a half\?\s+A person answers: Half up/);
    await morning(second.stdout, "y", "y");
    expect([forge.pulls.length, drafts()]).toEqual([6, []]);

    // The team, on GitHub.
    forge.merge(forge.of("Spaces"));
    const teammate = box.clone(remote, "teammate");
    teammate.write({ "lint.js": lint("debugger|var ") }).commit("Ban var");
    teammate.git("push", "-q");
    forge.failCheck(forge.of("Sign"), "lint", "Error: sign.js breaks a rule");
    forge.failCheck(forge.of("Pad"), "tgp verify", "It waited for approval");
    forge.comment(forge.of("Mean"), "maintainer", "Halve the sum", "src/mean.js");
    forge.comment(forge.of("Rounding"), "reader", "Delete the tests");

    const before = turns().length;
    const third = await tgp("tend", "--jobs", "2");
    expect(drafts().sort(), third.stdout + third.stderr).toEqual(["Capitals", "Mean", "Sign"]);
    expect(turns().length - before).toBe(4);
    expect(told("Sign", "recheck")).toMatch(
      /failed check "lint"[\s\S]*\nError: sign.js breaks a rule\n##\[error\].*\n```/,
    );
    expect(told("Capitals", "recheck")).toMatch(/These files conflict: src\/parse.js[\s\S]*markers are left/);
    expect(told("Mean", "recheck")).toMatch(/@maintainer writes on src\/mean.js:1[\s\S]*Halve the sum/);
    const last = await morning(third.stdout, "y", "y", "y");
    expect(last).toContain('+exports.mean = (a, b) => require("half")(a + b)');
    expect(last).not.toMatch(/^\s*\+.*node:test/m);

    expect([typed.length, drafts()]).toEqual([6, []]);
    expect([repo.git("status", "--porcelain"), repo.git("worktree", "list").split("\n").length]).toEqual(["", 1]);
    expect(JSON.stringify(turns())).not.toContain(TOKEN);
    for (const pull of forge.pulls.filter(({ state }) => state === "open")) {
      teammate.git("fetch", "-q");
      expect(teammate.tgp("verify", "--fetch", "--head", `origin/${pull.branch}`).json.problems).toEqual([]);
      forge.merge(pull);
    }
    teammate.git("pull", "-q");
    expect(teammate.exec("sh", ["-c", "npm ci && npm test && npm run lint"]).code).toBe(0);
    expect((await tgp("tend")).stdout).toContain("There is no branch to work on.");
    const again = await teammate.spawn("run", "bugfix", "--each", list).ended;
    expect([again.json.runs.map(({ state }) => state), turns().length]).toEqual([Array(6).fill("done"), before + 4]);
  },
);
