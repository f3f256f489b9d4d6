// Runs the commands in the manual's console blocks, and compares their output. There, a line of "..." stands for any lines.
import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { PACKAGE, sandbox, WINDOWS } from "./support/sandbox.ts";
import { NODE_PROJECT } from "./support/small-projects.ts";

const withoutIds = (text) => text.replace(/\b[0-9a-f]{12,}\b/g, "ID").replace(/\bbugfix-\w{6}\b/g, "RUN");

function expectAsShown(repo, page, command) {
  const text = readFileSync(`${PACKAGE}/docs/${page}.md`, "utf8");
  const examples = [...text.matchAll(/^\$ (.*)\n((?:(?!\$ |```).*\n)*)/gm)].filter(([, line]) => line === command);
  expect(examples, `${page}: ${command}`).not.toEqual([]);
  // A page shows what a terminal would.
  const line = /^tgp (?!.*--(json|version))/.test(command) ? `${command} --pretty` : command;
  const printed = withoutIds(repo.exec("sh", ["-c", `${line} 2>&1`]).stdout);
  for (const [, , shown] of examples) {
    for (const part of withoutIds(shown).split(/^\.\.\.\n/m)) expect(printed, page).toContain(part);
  }
}

test.skipIf(WINDOWS)("the manual's examples print what it shows", () => {
  const box = sandbox();
  const { source, oldTest, fixed, failingTest, files } = NODE_PROJECT;
  const repo = box.repo({
    "package.json": '{ "scripts": { "test": "node --test" } }',
    [source]: files[source],
    [oldTest]: files[oldTest],
  });
  expectAsShown(repo, "platforms", "tgp --version");
  expectAsShown(repo, "setup", "tgp init");
  expectAsShown(repo, "agents", "tgp init --agent claude");
  repo.commit("Adopt tgp");
  box.remoteFor(repo);
  for (const page of ["setup", "config"]) expectAsShown(repo, page, "tgp doctor");
  const validate = "tgp validate .tgp/workflows/bugfix.yaml";
  for (const page of ["cli", "gates", "moving"]) expectAsShown(repo, page, validate);
  expectAsShown(repo, "cli", `${validate} --json`);
  expectAsShown(repo, "limits", `tgp start change --title "$(printf '%070000d' 0)"`);

  repo.git("switch", "-qc", "keep-digits");
  repo.write({ [source]: fixed, [oldTest]: files[oldTest] + failingTest.split("\n").at(-2) });
  expectAsShown(repo, "overview", "tgp prove");
  repo.commit("Keep digits");
  expectAsShown(repo, "hooks", "git push origin HEAD");
  repo.tgp("start", "bugfix");
  expectAsShown(repo, "sync", "tgp sync");
  expectAsShown(repo.write({ ".tgp/config.yaml": "upgrade_tgp_if_older_than: 99.0.0\n" }), "config", "tgp next");
});
