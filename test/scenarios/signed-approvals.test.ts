import { describe, expect, onTestFinished, test } from "vitest";
import { startCanvas } from "../support/canvas.ts";
import { makeKey, NO_SSH_KEYGEN } from "../support/keys.ts";
import { sandbox } from "../support/sandbox.ts";
import { team, tipOf, untilApproval } from "../support/team.ts";
import { NO_TERMINAL, onTerminal } from "../support/terminal.ts";

function signingTeam(passphrase = "") {
  const box = sandbox();
  const key = makeKey(box, "key", passphrase);
  const files = {
    ".tgp/config.yaml": "approvals: signed\n",
    ".tgp/allowed_signers": `lead@example.com ${key.publicKey}\n`,
  };
  const { ours } = team(files, box);
  ours.git("switch", "-qc", "topic");
  ours.git("config", "user.signingkey", "~/key");
  return { box, ours };
}

function problems(repo, run) {
  repo.commit(`greet\n\nTgp-Run: ${run}`);
  return repo.tgp("verify").json.problems.map(({ code }) => code);
}

describe.skipIf(NO_SSH_KEYGEN)("with approvals: signed", () => {
  test("rejections, approvals and overrides are signed, and verify accepts them", () => {
    const { ours } = signingTeam();
    const run = ours.start("flow");
    ours.write({ "greeting.txt": "hi\n" }).tgp("skip", run, "write", "--override", "--reason", "done by hand");
    ours.tgp("next", run);
    ours.done(run, "review");
    ours.tgp("reject", run, "review");
    ours.done(run, "review");
    expect(ours.tgp("approve", run, "review").json.state).toBe("done");

    const signed = ours.events(run).filter(({ signature }) => signature?.signer === "lead@example.com");
    expect(signed.map(({ type }) => type)).toEqual(["task_skipped", "rejected", "approved"]);
    expect(problems(ours, run)).toEqual([]);
  });

  test("an approval over HTTP is signed too", async () => {
    const { ours } = signingTeam();
    const run = untilApproval(ours);
    const canvas = await startCanvas(ours);
    onTestFinished(() => canvas.stop());
    expect((await canvas.post(`/api/v1/runs/${run}/tasks/review/approve`)).status).toBe(200);
    expect(problems(ours, run)).toEqual([]);
  });

  test.skipIf(NO_TERMINAL)("a passphrase is asked for only where a person can type", async () => {
    const { ours } = signingTeam("open sesame");
    const run = untilApproval(ours);
    const command = `tgp approve ${run} review --yes`;
    expect((await onTerminal(ours, `${command} < /dev/null`).ended).screen).toContain("ssh-add");

    const person = onTerminal(ours, command);
    await person.shows("Enter passphrase");
    person.type("open sesame\n");
    expect((await person.ended).code).toBe(0);
    expect(problems(ours, run)).toEqual([]);
  });

  test("a missing or unlisted key is refused before anything is shown or recorded, with the line to add", () => {
    const { box, ours } = signingTeam();
    const run = untilApproval(ours);
    const tip = tipOf(ours, run);
    const other = makeKey(box, "other");
    const refusalWith = (setting) => {
      ours.git("config", "user.signingkey", setting);
      const { json, stderr } = ours.tgp("approve", run, "review");
      return { ...json.error, stderr };
    };

    for (const setting of ["", "3AA5C34371567BD2"]) {
      expect(refusalWith(setting)).toMatchObject({
        code: "SIGNING_FAILED",
        hint: expect.stringContaining("git config user.signingkey"),
      });
    }
    const line = expect.stringContaining(`\nperson@example.com ${other.publicKey}`);
    expect(refusalWith(other.file)).toMatchObject({ hint: line, stderr: "" });
    box.folder("home").write({ "other.pub": null });
    expect(refusalWith(other.file)).toMatchObject({ hint: line });
    expect(tipOf(ours, run)).toBe(tip);
  });

  test("the trunk's config and signers count, whatever the worktree's say", () => {
    const { box, ours } = signingTeam();
    const run = untilApproval(ours);
    const other = makeKey(box, "other");
    ours.git("config", "user.signingkey", other.file);
    ours.write({ ".tgp/config.yaml": "approvals: recorded\n", ".tgp/allowed_signers": `* ${other.publicKey}\n` });
    expect(ours.tgp("approve", run, "review").json.error.message).toContain("allowed_signers on origin/main");

    ours.git("config", "user.signingkey", "~/key");
    expect(ours.write({ ".tgp/config.yaml": "{" }).tgp("reject", run, "review").code).toBe(0);
    expect(ours.events(run).at(-1).signature.signer).toBe("lead@example.com");
  });

  test("a project that is just turning signatures on signs by its worktree's list", () => {
    const { box, ours } = team();
    const run = untilApproval(ours);
    const { file, publicKey } = makeKey(box, "key");
    ours.git("config", "user.signingkey", file);
    ours.write({
      ".tgp/config.yaml": "approvals: signed\n",
      ".tgp/allowed_signers": `\ufeff*@example.com ${publicKey}\r\n`,
    });
    ours.tgp("approve", run, "review");
    expect(ours.events(run).find(({ type }) => type === "approved").signature.signer).toBe("person@example.com");
  });

  test("an agent that approves as the person is refused in its shell, and fails verify outside it (field fault 2)", () => {
    const { ours } = signingTeam();
    ours.git("config", "--unset", "user.signingkey");
    const run = untilApproval(ours.asAgent());
    expect(ours.asAgent().tgp("approve", run, "review").json.error.code).toBe("HUMAN_ONLY");
    expect(ours.tgp("approve", run, "review").json.error.code).toBe("SIGNING_FAILED");

    // In a repository that asks for no signature, the approval is only recorded.
    const lax = ours.box.repo({ file: "" }, "lax");
    const ref = `refs/tgp/runs/${run}`;
    lax.git("fetch", "-q", ours.dir, `${ref}:${ref}`);
    expect(lax.tgp("approve", run, "review").json.state).toBe("done");
    ours.git("fetch", "-q", lax.dir, `${ref}:${ref}`);

    expect(problems(ours, run)).toContain("SIGNATURE_INVALID");
  });
});
