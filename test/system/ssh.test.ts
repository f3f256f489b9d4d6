import { spawn } from "node:child_process";
import { once } from "node:events";
import { describe, expect, onTestFinished, test } from "vitest";
import { findSigningKey, publicKeyOf, sign, signerOf, verifySignature } from "../../src/system/ssh.ts";
import { makeKey, NO_SSH_KEYGEN } from "../support/keys.ts";
import { sandbox, WINDOWS } from "../support/sandbox.ts";

describe.skipIf(NO_SSH_KEYGEN)("ssh signatures", () => {
  const signWith = (box, setting, env = box.env) => sign(findSigningKey(setting, box.dir, env), "text\n", { env });

  test("one holds only for its payload, its signer and a listed key", async () => {
    const box = sandbox();
    const [key, other] = [makeKey(box, "key"), makeKey(box, "other")];
    const armored = await signWith(box, "~/key");
    const signed = {
      allowedSigners: `a@example.com ${key.publicKey}\n`,
      signer: "a@example.com",
      armored,
      payload: "text\n",
    };

    expect(verifySignature(signed)).toBe(true);
    expect(verifySignature({ ...signed, allowedSigners: `\ufeffa@example.com ${key.publicKey}\r\n\r\n` })).toBe(true);
    for (const change of [
      { payload: "other\n" },
      { signer: "b@example.com" },
      { signer: "a\0" },
      { armored: "" },
      { allowedSigners: "" },
      { allowedSigners: `a@example.com ${other.publicKey}` },
      { allowedSigners: `a@example.com namespaces="git" ${key.publicKey}` },
    ]) {
      expect(verifySignature({ ...signed, ...change }), JSON.stringify(change)).toBe(false);
    }
    expect(signerOf(signed, "b@example.com")).toBe("a@example.com");
    expect(signerOf({ ...signed, allowedSigners: `*@example.com ${key.publicKey}` }, "b@example.com")).toBe(
      "b@example.com",
    );
    expect(publicKeyOf(armored)).toBe(key.publicKey);
  });

  test("a key with a passphrase is refused where nobody can be asked", async () => {
    const box = sandbox();
    const { file } = makeKey(box, "key", "a passphrase");
    await expect(signWith(box, file)).rejects.toMatchObject({
      code: "SIGNING_FAILED",
      hint: expect.stringContaining("ssh-add"),
    });
  });

  test.skipIf(WINDOWS)("a public key, as a file or written out, signs through the agent", async () => {
    const box = sandbox();
    const { file, publicKey } = makeKey(box, "key");
    const env = { ...box.env, SSH_AUTH_SOCK: `${box.dir}/agent` };
    const agent = spawn("ssh-agent", ["-D", "-a", env.SSH_AUTH_SOCK], { env: box.env });
    onTestFinished(() => void agent.kill());
    await once(agent.stdout, "data");
    const home = box.folder("home").with(env);
    expect(home.exec("ssh-add", [file]).code).toBe(0);
    home.write({ key: null });

    for (const setting of [`${file}.pub`, `key::${publicKey} a comment`, publicKey]) {
      expect(publicKeyOf(await signWith(box, setting, env))).toBe(publicKey);
    }
  });

  test("a GPG key id is no SSH key", () => {
    const box = sandbox();
    expect(findSigningKey("3AA5C34371567BD2", box.dir, box.env)).toBeUndefined();
  });
});
