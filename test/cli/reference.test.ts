// The commands in docs/cli.md are made from the command table. After changing the table, run vitest with -u.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { COMMANDS } from "../../src/app/table/commands.ts";
import { USE_CASES } from "../../src/app/table/use-cases.ts";
import { HANDLERS } from "../../src/cli/handlers.ts";
import { buildProgram, parseCall } from "../../src/cli/parse.ts";
import { LIMITS } from "../../src/run/limits.ts";
import { PACKAGE, sandbox } from "../support/sandbox.ts";

const page = (name) => readFileSync(join(PACKAGE, "docs", name), "utf8");
const MARK = "<!-- Made from src/app/table/ by test/cli/reference.test.ts. -->";

// The lead describes the options that every command has, and those that read another's text from a file.
const IN_THE_LEAD = /^(-C|--pretty|--json|--(result|error|reason|note)-file)/;

function rowsOf(command) {
  const row = (name, { description, argChoices }) =>
    `- \`${name}\`: ${description}${argChoices ? `: ${argChoices.join(", ")}` : ""}`;
  return [
    ...command.registeredArguments
      .filter((argument) => !/^(run|task)$/.test(argument.name()))
      .map((argument) => ({ row: row(argument.name(), argument) })),
    ...command.options
      .filter(({ flags, hidden }) => !IN_THE_LEAD.test(flags) && !hidden)
      .map((option) => ({ flag: option.long, row: row(option.flags, option) })),
  ];
}

function section(spec, command, common) {
  const rows = rowsOf(command);
  const flags = rows.filter(({ flag, row }) => flag && common.includes(row)).map(({ flag }) => ` [${flag}]`);
  const usage = `${spec.name} ${command.usage().replace("[options]", "")}`.replace(/ +/g, " ").trim();
  const summary = spec.summary.replace(/^./, (first) => first.toLowerCase()).replace("<name>", "NAME");
  const own = rows.map(({ row }) => row).filter((row) => !common.includes(row));
  return [`**\`tgp ${usage}${flags.join("")}\`**: ${summary}.`, ...own, ""];
}

test("docs/cli.md is current", async () => {
  const { commands } = buildProgram(COMMANDS, () => {});
  const rows = commands.flatMap(rowsOf).map(({ row }) => row);
  const repeated = rows.filter((row, index) => rows.indexOf(row) < index);
  const common = [...new Map(repeated.toReversed().map((row) => [row.split(":")[0], row])).values()].sort();
  const groups = [...new Set(COMMANDS.map(({ group }) => group))].flatMap((group) => [
    `## ${group}`,
    "",
    ...COMMANDS.flatMap((spec, index) => (spec.group === group ? section(spec, commands[index], common) : [])),
  ]);
  const lines = [page("cli.md").split(MARK)[0] + MARK, "", "## Common options", "", ...common, "", ...groups];
  await expect(lines.join("\n")).toMatchFileSnapshot("../../docs/cli.md");
});

test("every example parses as its own command, and every command does something", () => {
  for (const spec of COMMANDS) {
    expect(USE_CASES[spec.name] ?? HANDLERS[spec.name], spec.name).toBeDefined();
    for (const example of spec.examples) {
      const words = example.match(/"[^"]*"|\S+/g).map((word) => word.replaceAll('"', ""));
      expect(parseCall(words.slice(1)).spec).toBe(spec);
    }
  }
});

test("help has examples, and the version is the package's", () => {
  const folder = sandbox().folder("anywhere");
  expect(folder.tgp("done", "--help")).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("Examples:\n  tgp done "),
  });
  const { version } = JSON.parse(readFileSync(join(PACKAGE, "package.json"), "utf8"));
  const build = readFileSync(join(PACKAGE, "dist/tgp.cjs"), "utf8").slice(2, 18);
  expect(folder.tgp("--version").stdout).toBe(`${version}+${build}\n`);
});

test("help lists at most 16 commands, and says how to see the rest", () => {
  const folder = sandbox().folder("anywhere");
  const listed = (text) => [...text.matchAll(/^ {2}([a-z][\w-]*) {2}/gm)].map(([, name]) => name);
  const { stdout } = folder.tgp("--help");
  expect(listed(stdout).slice(0, 3)).toEqual(["demo", "prove", "init"]);
  expect(listed(stdout).length).toBeLessThanOrEqual(16);
  expect([stdout.includes("tgp help --all"), folder.tgp().stdout]).toEqual([true, stdout]);
  expect(listed(folder.tgp("help", "--all").stdout)).toEqual(COMMANDS.map(({ name }) => name));
  expect(folder.tgp("stat").json.error.message).toContain("stats");
});

test("templates is another name for workflows", () => {
  const folder = sandbox().folder("anywhere");
  const { json } = folder.tgp("workflows");
  expect(json.templates.map(({ name }) => name)).toContain("bugfix");
  expect(folder.tgp("templates").json).toEqual(json);
});

test("docs/limits.md states every limit", () => {
  const stated = page("limits.md");
  for (const [name, value] of Object.entries(LIMITS)) {
    const bytes = value >= 2 ** 20 ? `${value / 2 ** 20} MiB` : `${value / 2 ** 10} KiB`;
    const figure = name.endsWith("Bytes")
      ? bytes
      : name.endsWith("Ms")
        ? `${value / 1000} s`
        : value.toLocaleString("en-US");
    expect(stated, name).toContain(`| ${figure}`);
  }
});

test("every error code and event type is documented", () => {
  const source = (file) => readFileSync(join(PACKAGE, "src/run", file), "utf8");
  for (const [, code] of source("errors.ts").matchAll(/\| "(\w+)"/g)) expect(page("cli.md")).toContain(`\`${code}\``);
  for (const [, type] of source("events.ts").matchAll(/ event\("(\w+)"/g))
    expect(page("run-format.md")).toContain(`\`${type}\``);
});
