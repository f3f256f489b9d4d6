import { chmodSync, utimesSync } from "node:fs";
import { expect, test } from "vitest";
import { flow, hooked } from "../support/hooked.ts";
import { NO_SSH_KEYGEN } from "../support/keys.ts";
import { type Folder, sandbox, WINDOWS } from "../support/sandbox.ts";

function faults(repo: Folder): string[] {
  const { code, json } = repo.tgp("doctor");
  const found = json.checks.filter(({ status }) => status === "fault");
  expect([code, json.ok]).toEqual(found.length > 0 ? [1, false] : [0, true]);
  return found.map(({ check, message, hint }) => `${check}: ${message} -> ${hint}`);
}

const config = (text: string) => (repo: Folder) => repo.write({ ".tgp/config.yaml": text });
const gate = (only: object) => (repo: Folder) =>
  repo.write({ ".tgp/workflows/flow.yaml": JSON.stringify(flow({ gates: [only] })) });

test.each([
  ["a bad config", config("hooks: maybe\n"), /^config: .*config\.yaml:1/],
  ["a missing trunk", config("trunk: develop\n"), /no trunk \(develop\)/],
  [
    "an ignored config",
    (repo) => repo.write({ ".gitignore": ".tgp\n" }).git("rm", "-rq", "--cached", ".tgp"),
    /Git ignores/,
  ],
  ["a bad workflow", gate({ type: "file_exsits" }), /^workflows: .*file_exists/],
  ["an unset command", gate({ type: "command", run: "{{commands.test}}" }), /commands\.test, which is not set/],
  ["a rule's unknown workflow", config("require: [{ workflows: [flwo] }]\n"), /flwo/],
  [
    "a command's program",
    config("commands: { test: \"A=1 git log 'a; b' && no-such-tool; cd x; elsewhere\" }\n"),
    /commands\.test runs no-such-tool/,
  ],
  ["a gate's program", gate({ type: "command_passes", argv: ["no-such-tool"] }), /Workflow flow runs no-such-tool/],
  ["missing hooks", (repo) => repo.tgp("hooks", "uninstall"), /not installed.*tgp hooks install/],
  ["displaced hooks", (repo) => repo.git("config", "core.hooksPath", "other"), /displaced.*tgp hooks install/],
  ["no signers", config("approvals: signed\n"), /allowed_signers lists no key/],
  ["a mirror", (repo) => repo.git("config", "remote.origin.mirror", "true"), /git push can delete/],
])("finds %s, and nothing else", (_, spoil, expected) => {
  const { repo } = hooked();
  spoil(repo);
  expect(faults(repo)).toEqual([expect.stringMatching(expected)]);
});

test.skipIf(WINDOWS)("each mend that is a command mends", () => {
  const { repo } = hooked();
  repo.git("config", "--add", "remote.origin.fetch", "+refs/tgp/*:refs/tgp/*");
  repo.git("config", "--add", "remote.origin.fetch", "+refs/tgp/*:refs/elsewhere/*");
  repo.git("update-ref", "refs/tgp/runs/broken", "HEAD");
  chmodSync(repo.path(".git/hooks/pre-push"), 0o644);
  const found = faults(repo);
  expect(found.map((line) => line.split(":")[0])).toEqual(["hooks", "remotes", "runs"]);
  for (const line of found) expect(repo.exec("sh", ["-c", line.split(": ").at(-1)]).code).toBe(0);
  expect(faults(repo)).toEqual([]);
});

test("having no config is a fault only where a workflow needs its commands", () => {
  const { repo } = hooked();
  repo.write({ ".tgp/config.yaml": null });
  expect(faults(repo)).toEqual([]);
  gate({ type: "command", run: "{{commands.test}}" })(repo);
  expect(faults(repo)).toEqual([expect.stringMatching(/commands\.test.*tgp init/)]);
});

test("a lock is a fault once it is old", () => {
  const { repo } = hooked();
  const lock = repo.write({ ".git/refs/tgp/runs/a.lock": "" }).path(".git/refs/tgp/runs/a.lock");
  utimesSync(lock, new Date("2999-01-01"), new Date("2999-01-01"));
  expect(faults(repo)).toEqual([]);
  utimesSync(lock, 0, 0);
  expect(faults(repo)).toEqual([expect.stringContaining("a.lock")]);
});

test.skipIf(NO_SSH_KEYGEN)("a person needs a signing key, and an agent does not", () => {
  const { repo } = hooked({ config: { approvals: "signed" } });
  repo.write({ ".tgp/allowed_signers": "person@example.com ssh-ed25519 AAAA\n" });
  expect(faults(repo)).toEqual([expect.stringContaining("user.signingkey")]);
  expect(faults(repo.asAgent())).toEqual([]);
});

test.skipIf(WINDOWS)("finds a missing git, a tgp out of reach, and a folder that is no repository", () => {
  const { repo, box } = hooked();
  const tools = box.folder("tools");
  const bare = repo.write({ ".git/tgp-hooks/location": "/gone\n/gone.js\n" }).with({ PATH: tools.dir });
  expect(faults(bare)).toEqual([expect.stringContaining("git was not found")]);
  tools.exec("sh", ["-c", 'ln -s "$(command -v git)" .']);
  expect(faults(bare)).toEqual([expect.stringContaining("cannot find tgp")]);
  expect(faults(sandbox().folder("plain"))).toEqual([expect.stringContaining("git init")]);
});

test.skipIf(WINDOWS)(
  "notices that a login shell would not find tgp, until the profile has the folder that it names",
  () => {
    const { repo, box } = hooked();
    const reach = (profile: string) => {
      box.folder("home").write({ ".profile": profile });
      return repo
        .with({ SHELL: "/bin/sh" })
        .tgp("doctor")
        .json.checks.find(({ check }) => check === "tgp command");
    };
    const { status, message, hint } = reach("PATH=/nowhere\n");
    expect([status, message]).toEqual(["warning", expect.stringContaining("login shell does not find tgp")]);
    expect(reach(`echo hello\nPATH=${hint.split(": ")[1]}\n`).status).toBe("ok");

    // An edit to a file that the profile reads counts at once too.
    const home = box.folder("home").write({ paths: "PATH=/nowhere\n" });
    expect(reach('. "$HOME/paths"\n').status).toBe("warning");
    home.write({ paths: `PATH=${hint.split(": ")[1]}\n` });
    expect(JSON.stringify(repo.with({ SHELL: "/bin/sh" }).tgp("doctor").json)).not.toContain("login shell");
  },
);
