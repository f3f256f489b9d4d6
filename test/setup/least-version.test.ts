import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { parseConfig } from "../../src/workflow/parse/config.ts";
import { PACKAGE, sandbox } from "../support/sandbox.ts";

const { version } = JSON.parse(readFileSync(`${PACKAGE}/package.json`, "utf8"));
const KEY = "upgrade_tgp_if_older_than";
const CONFIG = ".tgp/config.yaml";
const FUTURE = {
  [CONFIG]: `telepathy: true\n${KEY}: 99.0.0\n`,
  ".tgp/workflows/new.yaml": "id: new\nstages:\n  - tasks:\n      - { id: a, gates: [telepathy] }\n",
};

test.each([
  `${KEY}: 99`,
  `${KEY}: 0.100`,
  `\uFEFF${KEY}: "v99.1.0" # why\r\n`,
  `${KEY}: 99.0.0+0123abcd`,
  `{"telepathy": 1, "${KEY}": "99.0.0"}`,
  `a: [\n${KEY}: 99.0.0`,
])("%j asks for an upgrade before any other complaint", (text) => {
  expect(() => parseConfig(text, CONFIG)).toThrow(/^Upgrade tgp/);
});

test("this version, an older one and a comment ask for nothing, and a word is no version", () => {
  for (const text of [`${KEY}: ${version}`, `${KEY}: 0.1`, `# ${KEY}: 99.0.0`]) {
    expect(parseConfig(text, CONFIG)).toEqual(parseConfig("", CONFIG));
  }
  expect(() => parseConfig(`${KEY}: latest`, CONFIG)).toThrow("must be a version");
});

test("commands and hooks say to upgrade, and tgp can still be taken out", () => {
  const repo = sandbox().repo(FUTURE);
  for (const call of ["start new", "next", "workflows", "validate .tgp/workflows/new.yaml", "prove", "init"]) {
    expect(repo.tgp(...call.split(" ")), call).toMatchObject({ code: 1, json: { error: { code: "TGP_TOO_OLD" } } });
  }
  expect(repo.tgp("doctor").json.checks).toMatchObject([{ message: expect.stringMatching(/^Upgrade tgp/) }]);
  expect(repo.tgp("hooks", "run", "pre-commit")).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("Upgrade tgp"),
  });
  expect(repo.exec("sh", ["-c", "echo {} | tgp hooks run agent-start"]).stdout).toContain("Upgrade tgp");
  expect([repo.tgp("hooks", "uninstall").code, repo.tgp("init", "--undo").code]).toEqual([0, 0]);
});

test("verify says so too when only the base asks for it", () => {
  const repo = sandbox().repo(FUTURE);
  repo.write({ [CONFIG]: "{}\n" }).commit("Ask for less");
  expect(repo.tgp("verify", "--base", "HEAD~").json.error.code).toBe("TGP_TOO_OLD");
});

test("init adds or raises the version, and keeps every other byte", () => {
  const repo = sandbox().repo().with({ TGP_INIT_TIMEOUT: "0" });
  const afterInit = (text) => {
    expect(repo.write({ [CONFIG]: text }).tgp("init").code).toBe(0);
    return repo.read(CONFIG);
  };
  repo.tgp("init");
  expect(repo.read(CONFIG)).toContain(`\n${KEY}: ${version}\n`);
  expect(afterInit(`${KEY}: "0.1" # café\nhooks: warn\n`)).toBe(`${KEY}: "${version}" # café\nhooks: warn\n`);
  const added = afterInit("# café\r\nhooks: warn");
  expect(added).toMatch(new RegExp(`^# café\r\nhooks: warn\r\n\r\n#.*\r\n${KEY}: ${version}\r\n$`));
  expect(repo.tgp("init").json.changed).toEqual([]);
  expect(afterInit('{"hooks": "warn"}')).toBe('{"hooks": "warn"}');
});
