import { existsSync, lstatSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import fc from "fast-check";
import { parse } from "jsonc-parser";
import { parse as parseToml } from "smol-toml";
import { expect, test } from "vitest";
import { planAgents } from "../../src/setup/agents/agents.ts";
import { hook, jsonEdit, server } from "../../src/setup/agents/json-entries.ts";
import { markedBlock } from "../../src/setup/agents/marked-block.ts";
import { applyChanges } from "../../src/setup/write.ts";
import { PACKAGE, sandbox, WINDOWS } from "../support/sandbox.ts";

const ALL = ["claude", "codex", "cursor", "gemini", "vscode"];

function project(files = {}) {
  const folder = sandbox().folder("repo").write(files);
  const location = { root: folder.dir, gitDir: folder.path(".git") };
  const apply = (names, undo) => {
    const plan = planAgents(location, names, { undo });
    return { notes: plan.notes, paths: applyChanges(folder.dir, plan.changes).map(({ path }) => path) };
  };
  return Object.assign(folder, {
    init: (...names) => apply(names, false),
    undo: (...names) => apply(names, true),
    json: (path) => parse(folder.read(path).replace(/^\uFEFF/, "")),
    files: () =>
      Object.fromEntries(
        readdirSync(folder.dir, { recursive: true })
          .filter((path) => lstatSync(folder.path(path)).isFile())
          .map((path) => [path.replaceAll("\\", "/"), folder.read(path)]),
      ),
  });
}

test("each agent gets its server, hooks, skill and instructions in its own format", () => {
  const repo = project();
  const { notes } = repo.init(...ALL);
  const command = (name, ending = "") => `tgp hooks run agent-${name}${ending}`;

  expect(repo.json(".mcp.json")).toEqual({ mcpServers: { tgp: { type: "stdio", command: "tgp", args: ["mcp"] } } });
  expect(parseToml(repo.read(".codex/config.toml")).mcp_servers.tgp).toMatchObject({ command: "tgp", args: ["mcp"] });
  expect(repo.json(".cursor/mcp.json").mcpServers.tgp.args.join(" ")).toMatch(/^-C \$\{workspaceFolder\} mcp$/);
  expect(repo.json(".vscode/mcp.json").servers.tgp.command).toBe("tgp");
  for (const [file, ending] of [
    [".claude/settings.json", "; exit 0"],
    [".codex/hooks.json", ""],
  ]) {
    const { SessionStart, PreToolUse, Stop } = repo.json(file).hooks;
    expect(SessionStart).toEqual([{ hooks: [{ type: "command", command: command("start", ending), timeout: 20 }] }]);
    expect(Stop[0].hooks[0].command).toBe(command("stop", ending));
    const matched = ["Bash", "mcp__tgp__tgp_next", "Read"].map((tool) => new RegExp(PreToolUse[0].matcher).test(tool));
    expect(matched).toEqual([true, true, false]);
  }
  expect(repo.json(".cursor/hooks.json")).toMatchObject({
    version: 1,
    hooks: {
      stop: [{ command: command("stop") }],
      preToolUse: [{ command: command("tool"), matcher: "Write|Delete" }],
    },
  });
  expect(repo.json(".gemini/settings.json")).toMatchObject({
    context: { fileName: ["AGENTS.md", "GEMINI.md"] },
    hooks: { AfterAgent: [{ hooks: [{ command: command("stop"), timeout: 20_000 }] }] },
  });
  expect(repo.json(".github/hooks/tgp.json").hooks.Stop[0]).toMatchObject({
    type: "command",
    command: command("stop", "; exit 0"),
  });

  const skill = readFileSync(`${PACKAGE}/docs/AGENT_SKILL.md`, "utf8");
  expect(skill).toMatch(/^---\nname: tgp\ndescription: .{1,1024}\n---\n/);
  for (const folder of [".claude", ".agents"]) expect(repo.read(`${folder}/skills/tgp/SKILL.md`)).toContain(skill);
  expect(repo.read("AGENTS.md")).toContain("`tgp next`");
  expect(repo.read("CLAUDE.md")).toMatch(/^@AGENTS\.md$/m);
  expect(notes.join("\n")).toMatch(/Codex: .*outside the sandbox, and so do the gates/);

  expect(repo.init()).toEqual({ notes: [], paths: [] });
  repo.undo();
  expect(readdirSync(repo.dir)).toEqual([]);
});

test("by default only the agents that the repository uses are set up", () => {
  expect(project().init()).toEqual({ paths: [], notes: [expect.stringContaining("--agent")] });
  const skill = ".agents/skills/tgp/SKILL.md";
  expect(project({ "AGENTS.md": "Be kind.\n" }).init().paths).toEqual(["AGENTS.md", skill]);
  const repo = project({ ".cursorrules": "" });
  expect(repo.init().paths).toEqual(["AGENTS.md", skill, ".cursor/mcp.json", ".cursor/hooks.json"]);
  expect(repo.init().paths).toEqual([]);
  expect(() => repo.init("emacs")).toThrow('no agent "emacs"');
});

const THEIRS = {
  ".mcp.json": '\uFEFF{\r\n\t// ours\r\n\t"mcpServers": {\r\n\t\t"db": { "command": "db" } // the database\r\n\t}\r\n}',
  ".claude/settings.json": `{\n    "hooks": {\n        "Stop": [{"hooks": [{"type": "command", "command": "say done"}]}],\n    },\n}\n`,
  ".codex/config.toml": '# mine\nmodel = "x"\n\n[mcp_servers.db]\ncommand = "db"',
  ".codex/hooks.json": "",
  ".cursor/mcp.json": '{ "mcpServers": {} }\n',
  ".cursor/hooks.json": '{"version":1}',
  ".gemini/settings.json": '{\n  "context": { "fileName": "RULES.md" }\n}\n',
  ".vscode/mcp.json": "// nothing yet",
  "AGENTS.md": "# Rules\r\n\r\nBe kind.\r\n",
  "CLAUDE.md": "No line break at the end",
};

test("the user's files keep their content and form, and undo gives back every byte", () => {
  const repo = project(THEIRS);
  repo.init(...ALL);

  expect(repo.read(".mcp.json")).toBe(
    '\uFEFF{\r\n\t// ours\r\n\t"mcpServers": {\r\n\t\t"db": { "command": "db" }, // the database\r\n\t\t"tgp": {\r\n' +
      '\t\t\t"type": "stdio",\r\n\t\t\t"command": "tgp",\r\n\t\t\t"args": ["mcp"]\r\n\t\t}\r\n\t}\r\n}',
  );
  const stops = repo.json(".claude/settings.json").hooks.Stop.map(({ hooks }) => hooks[0].command);
  expect(stops).toEqual(["say done", "tgp hooks run agent-stop; exit 0"]);
  expect(Object.keys(parseToml(repo.read(".codex/config.toml")).mcp_servers)).toEqual(["db", "tgp"]);
  expect(repo.json(".gemini/settings.json").context.fileName).toEqual(["RULES.md", "AGENTS.md"]);
  expect(repo.json(".vscode/mcp.json").servers.tgp.args).toEqual(["mcp"]);
  expect(repo.read("AGENTS.md")).not.toMatch(/[^\r]\n/);

  expect(repo.init(...ALL).paths).toEqual([]);
  repo.undo();
  expect(repo.files()).toEqual(THEIRS);
});

test("undo keeps what the user has added since, and what other agents still need", () => {
  const repo = project();
  repo.init("claude", "gemini");
  const settings = repo.json(".claude/settings.json");
  settings.hooks.Stop[0].hooks.push({ type: "command", command: "say done" });
  const ownSkill = repo.read(".claude/skills/tgp/SKILL.md").replace(/<!--.*-->/, "Mine.");
  repo.write({
    ".claude/settings.json": JSON.stringify(settings, null, 2),
    ".claude/skills/tgp/SKILL.md": ownSkill,
    "AGENTS.md": `${repo.read("AGENTS.md")}Be kind.\n`,
  });
  expect(repo.init().paths).toEqual([]);

  repo.undo("claude");
  expect(repo.json(".claude/settings.json")).toEqual({
    hooks: { Stop: [{ hooks: [settings.hooks.Stop[0].hooks[1]] }] },
  });
  expect(repo.read(".claude/skills/tgp/SKILL.md")).toBe(ownSkill);
  expect(repo.read("AGENTS.md")).toContain("tgp next");
  repo.undo("gemini");
  expect(repo.read("AGENTS.md")).toBe("Be kind.\n");
});

test("what the user has written inside tgp's own parts outlasts init and undo", () => {
  const repo = project();
  repo.init("codex");
  const inside = (path, text) => repo.read(path).replace(/.*tgp:end/, `${text}\n$&`);
  const edited = {
    ".agents/skills/tgp/SKILL.md": `${repo.read(".agents/skills/tgp/SKILL.md")}Mine.\n`,
    ".codex/config.toml": inside(".codex/config.toml", '[mcp_servers.db]\ncommand = "db"'),
  };
  const wrapped = inside("AGENTS.md", "Be kind.").replace("must pass", "must\npass").replaceAll("\n- ", "\n* ");
  repo.write({ ".codex/config.toml": edited[".codex/config.toml"], "AGENTS.md": wrapped });
  expect(repo.init().paths).toEqual(["AGENTS.md"]);
  expect(repo.read("AGENTS.md")).toMatch(/tgp:end -->\n\nBe kind\.\n$/);
  expect(repo.write(edited).undo().notes).toEqual(Object.keys(edited).map((path) => expect.stringContaining(path)));
  expect(repo.files()).toEqual({ ...edited, "AGENTS.md": "\nBe kind.\n" });
});

test.skipIf(WINDOWS)("the hooks that Copilot reads let a tool call through where tgp is not installed", () => {
  const repo = project();
  repo.init("claude", "vscode");
  const { PreToolUse } = repo.json(".claude/settings.json").hooks;
  // Copilot anchors a matcher.
  expect("tgp-tgp_next").toMatch(new RegExp(`^(?:${PreToolUse[0].matcher})$`));
  for (const { command } of [PreToolUse[0].hooks[0], repo.json(".github/hooks/tgp.json").hooks.PreToolUse[0]]) {
    expect(repo.with({ PATH: repo.dir }).exec("/bin/sh", ["-c", command], "{}")).toMatchObject({ code: 0, stdout: "" });
  }
});

test.skipIf(WINDOWS)("with tgp in node_modules, its hooks run wherever the agent has moved to", () => {
  const box = sandbox();
  const repo = box.repo().write({ "node_modules/.keep": "" });
  symlinkSync(PACKAGE, repo.path("node_modules/tgp"));
  repo.tgp("init", "--agent", "codex");
  repo.git("worktree", "add", "-q", "../linked");
  const { command } = JSON.parse(repo.read(".codex/hooks.json")).hooks.PreToolUse[0].hooks[0];
  expect(command).toMatch(/^node -e "[^"$`%!^\\]+" tgp hooks run agent-tool$/);
  const noTgp = {
    PATH: process.env.PATH.split(":")
      .filter((folder) => !existsSync(`${folder}/tgp`))
      .join(":"),
  };
  const places = [
    box.folder("linked").with(noTgp),
    box.repo(null, "repo/nested").with(noTgp),
    box.folder("outside").with({ ...noTgp, CLAUDE_PROJECT_DIR: repo.dir }),
    box.folder("outside"),
  ];
  const call = JSON.stringify({ tool_name: "Bash", tool_input: { command: "git commit --no-verify" } });
  for (const place of places) {
    expect(place.exec("sh", ["-c", command], call)).toMatchObject({
      code: 0,
      stdout: expect.stringContaining('"deny"'),
    });
  }
  expect(box.folder("outside").with(noTgp).exec("sh", ["-c", command], call)).toMatchObject({ code: 0, stdout: "" });
});

test("a server or an import that the user set up is left as it is", () => {
  const files = {
    ".mcp.json": '{"mcpServers":{"tgp":{"command":"ssh","args":["pc","tgp","mcp"]}}}',
    ".codex/config.toml": '[mcp_servers]\ntgp = { command = "mine" }\n',
    "CLAUDE.md": "See @AGENTS.md\n",
  };
  const repo = project(files);
  repo.init();
  expect(repo.files()).toMatchObject(files);
  repo.undo();
  expect(repo.files()).toEqual(files);
});

test("a project that installs tgp itself calls that copy", () => {
  const repo = project({ "node_modules/tgp/bin/tgp.js": "" });
  repo.init("claude");
  expect(repo.json(".mcp.json").mcpServers.tgp).toMatchObject({ command: "npx", args: ["--no-install", "tgp", "mcp"] });
  expect(repo.json(".claude/settings.json").hooks.Stop[0].hooks[0].command).toContain("tgp/bin/tgp.js");
  repo.write({ node_modules: null }).undo();
  expect(repo.files()).toEqual({});
});

test.skipIf(WINDOWS)("links stay links, and nothing is written outside the worktree", () => {
  const repo = project({ "AGENTS.md": "Be kind.\n" });
  const outside = repo.box.folder("dotfiles");
  symlinkSync("AGENTS.md", repo.path("CLAUDE.md"));
  symlinkSync(outside.dir, repo.path(".claude"));
  expect(repo.init().notes).toContainEqual(expect.stringContaining(".claude/settings.json links to a place outside"));
  expect(readdirSync(outside.dir)).toEqual([]);
  expect(repo.read("CLAUDE.md")).toMatch(/^Be kind[^@]*tgp next[^@]*$/);
  repo.undo();
  expect([repo.read("AGENTS.md"), lstatSync(repo.path("CLAUDE.md")).isSymbolicLink()]).toEqual(["Be kind.\n", true]);
});

test.each([
  [".mcp.json", '{\n"a": 1\n"b": 2}', "line 3 is not valid JSON"],
  [".mcp.json", '{"mcpServers": []}', "mcpServers is not an object"],
  [".codex/config.toml", "a = 1\nb =", "line 2 is not valid TOML"],
  [".codex/config.toml", "mcp_servers = {}", "as a [mcp_servers.<name>] table"],
  ["AGENTS.md", "<!-- tgp:begin -->\nThe user's own text\n", "it needs both"],
  ["CLAUDE.md", Buffer.from("\uFEFFhello", "utf16le"), "not saved as UTF-8"],
])("a file that cannot be edited safely is named: %s %j", (path, content, cause) => {
  const repo = project({ [path]: content });
  expect(() => repo.init(...ALL)).toThrow(cause);
  expect(Object.keys(repo.files())).toEqual([path]);
  if (path !== "AGENTS.md") expect(repo.undo().paths).toEqual([]);
});

test("in any layout, adding keeps the user's values and removing restores the text", () => {
  const gap = fc.constantFrom("", " ", "\n", "\n  ", "\n\t", " /* a, } */ ", " // b, ]\n", "\n  // c\n  ");
  const tokens = '{ "hooks" : { "Stop" : [ 1 , { } ~ ] ~ } , "mcpServers" : { "db" : [ ] ~ } ~ }'.split(" ");
  const layout = fc.tuple(fc.array(gap, { minLength: tokens.length, maxLength: tokens.length }), fc.boolean());
  const ours = { command: "tgp hooks run agent-stop" };
  const edit = jsonEdit("a.json", "", [hook("Stop", ours), hook("New", ours), server("mcpServers", ours, [ours])]);
  const holds = ([gaps, trailing]) => {
    const text = tokens.map((token, at) => (token === "~" ? ",".repeat(trailing) : token) + gaps[at]).join("");
    const errors = [];
    const added = edit.add(text);
    const value = parse(added, errors, { allowTrailingComma: trailing });
    expect(errors).toEqual([]);
    expect(value).toEqual({ hooks: { Stop: [1, {}, ours], New: [ours] }, mcpServers: { db: [], tgp: ours } });
    expect(edit.add(added)).toBe(added);
    expect(edit.remove(added)).toBe(text);
  };
  fc.assert(fc.property(layout, holds), { seed: 5, numRuns: 300 });

  const block = markedBlock("a.md", "", ["ours"]);
  const text = fc.array(fc.constantFrom("a", " ", "\n", "\r\n")).map((parts) => parts.join(""));
  fc.assert(
    fc.property(text, (theirs) => block.remove(block.add(theirs)) === theirs),
    { seed: 5 },
  );
});

test.skipIf(WINDOWS)("after tgp init the installed hook runs, and --undo leaves the user's files as they were", () => {
  const repo = sandbox().repo({ "CLAUDE.md": "Be kind.\n", ".mcp.json": "{}\n" });
  expect(repo.tgp("init").code).toBe(0);
  expect(repo.tgp("init").json.changed).toEqual([]);
  const { command } = JSON.parse(repo.read(".claude/settings.json")).hooks.SessionStart[0].hooks[0];
  const { json } = repo.exec("sh", ["-c", command], JSON.stringify({ cwd: repo.dir }));
  expect(json.hookSpecificOutput.additionalContext).toContain("tgp start <workflow>");
  expect(repo.tgp("init", "--undo").code).toBe(0);
  expect(repo.git("status", "--porcelain")).toBe("?? .tgp/");
});
