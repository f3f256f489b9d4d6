// Who may approve, across clones: counts, owners, keys, and how the others find the run.
import { expect, test } from "vitest";
import { makeKey, NO_SSH_KEYGEN } from "../support/keys.ts";
import { configText, edited, landed, onTrunk, project, refused, verified } from "../support/project.ts";
import { type Folder, sandbox } from "../support/sandbox.ts";

const AUTH = { "auth/login.js": "in\n" };
const owned = (owners: string[], count = 1) => ({ protect: [".tgp/**", { paths: ["auth/**"], owners, count }] });
const as = (repo: Folder, name: string) => repo.with({ GIT_AUTHOR_EMAIL: `${name}@example.com` });

test("field fault: a sign-off of a pushed branch reaches CI, and one that is not pushed sends nothing", () => {
  const { box, repo, remote } = project();
  repo.write({ "a.txt": edited({ 3: "reverted" }) }).commit("Revert");
  expect(repo.tgp("signoff").json).not.toHaveProperty("warnings");
  expect(remote.git("for-each-ref", "refs/tgp")).toBe("");
  repo.git("push", "-q", "origin", "feature");
  expect(repo.tgp("signoff").json.warnings).toEqual([expect.stringContaining("run the job again")]);
  verified(box.clone(remote, "ci", "-b", "feature"), "--fetch");

  repo.git("remote", "set-url", "origin", `${box.dir}/gone.git`);
  expect(repo.tgp("signoff").json).toMatchObject({
    state: "done",
    warnings: [expect.stringContaining("tgp sync origin")],
  });
});

test("owners find a sign-off that waits for them, with no id, and their approvals are on record only", () => {
  const { box, repo, remote } = project(owned(["a@example.com", "b@example.com"], 2));
  const finished = landed(repo, { "b.txt": "done\n" });
  repo.tgp("sync");
  repo.write(AUTH).commit("Log in");
  repo.git("push", "-q", "origin", "feature");
  const { run_id: run, state } = repo.tgp("signoff").json;
  expect(state).toBe("awaiting_approval");

  const [first, second] = [as(box.clone(remote, "first"), "a"), as(box.clone(remote, "second"), "b")];
  const listing = first.tgp("runs", "--pretty").stdout;
  expect(listing).toContain(`tgp approve ${run} signoff`);
  expect(listing).not.toContain(finished);
  expect(as(first, "c").tgp("approve", run, "signoff").json.error.code).toBe("FORBIDDEN");
  expect(first.tgp("approve", run, "signoff").json.state).toBe("awaiting_approval");

  const waiting = (clone: Folder) => clone.tgp("runs", "--state", "awaiting_approval").json.runs;
  expect(waiting(second)).toMatchObject([{ run_id: run, awaiting: ["signoff"] }]);
  const last = second.tgp("approve", "signoff", "signoff");
  expect([last.json.state, last.stderr]).toEqual(["done", expect.stringContaining("1 of 2 approvals")]);
  expect(waiting(first)).toEqual([]);
  verified(repo, "--fetch");
  expect(repo.tgp("verify", "--pretty").stdout).toMatch(
    /2 of 2 approvals .*for auth\/login.js \(no signature checked\)/,
  );

  onTrunk(repo, { ".tgp/config.yaml": configText(owned(["c@example.com"])) });
  expect(refused(repo, ["APPROVAL_MISSING"]).problems[0].message).toContain("0 of 1 approval from c@example.com");
});

test.skipIf(NO_SSH_KEYGEN)("where approvals are signed a name is a key's, and one key is one person", () => {
  const box = sandbox();
  const [shared, own, other] = ["shared", "own", "other"].map((name) => makeKey(box, name));
  const signers = `a@example.com,b@example.com ${shared.publicKey}\nb@example.com ${own.publicKey}\nc@example.com ${other.publicKey}\n`;
  const config = { approvals: "signed", ...owned(["a@example.com", "b@example.com"], 2) };
  const { repo } = project(config, { ".tgp/allowed_signers": signers }, box);
  const approve = (run: string, name: string, { file }) => {
    repo.git("config", "user.signingkey", file);
    return as(repo, name).tgp("approve", run, "work").json;
  };

  const twice = landed(repo, AUTH);
  expect(approve(twice, "a", other).error.message).toContain("c@example.com is not among");
  approve(twice, "a", shared);
  approve(twice, "b", shared);
  expect(refused(repo, ["SIGNATURE_INVALID", "UNCOVERED"]).problems[0].message).toContain("one key");

  repo.git("reset", "-q", "--hard", "main");
  const run = landed(repo, AUTH);
  approve(run, "a", shared);
  approve(run, "b", own);
  expect(verified(repo).runs[0].tasks[0].approvals).toEqual([expect.stringMatching(/^2 of 2 .*\(signed\)$/)]);
});
