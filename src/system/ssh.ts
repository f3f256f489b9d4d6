// Signatures through ssh-keygen, with the keys and the allowed_signers format that git uses.

import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { TgpError } from "../run/errors.ts";
import { oneLine } from "../run/text.ts";
import { type Env, homeFolder } from "./environment.ts";
import { errorCode, readIfThere } from "./files.ts";
import { systemProgram } from "./programs.ts";
import { withTempFolder } from "./temp-folder.ts";

// A signature made for git, or for anything else, is not valid under this name.
const NAMESPACE = "tgp";
const PUBLIC_KEY = /^(?:ssh|ecdsa|sk)-\S+ [A-Za-z0-9+/]+=*/;
// Long enough to touch a security key or to answer an agent's dialog.
const UNATTENDED_MS = 60_000;

export interface SignedText {
  /** The content of an allowed_signers file. */
  allowedSigners: string;
  signer: string;
  armored: string;
  payload: string;
}

/** Whether a key that `allowedSigners` gives to `signer` made this signature over this payload. */
export function verifySignature({ signer, payload, ...files }: SignedText): boolean {
  if (signer.includes("\0")) return false;
  // Only the exit code of `verify` proves both the payload and the trust.
  return check(files, ["-Y", "verify", "-n", NAMESPACE, "-I", signer], payload).status === 0;
}

/** The name under which a signature is valid: `preferred` where that is one, else the first that the file gives. */
export function signerOf(signed: Omit<SignedText, "signer">, preferred?: string): string | undefined {
  const listed = check(signed, ["-Y", "find-principals"], "").stdout.split(/\r?\n/);
  return [preferred, ...listed].find((signer) => signer && verifySignature({ ...signed, signer }));
}

function check(
  { allowedSigners, armored }: Pick<SignedText, "allowedSigners" | "armored">,
  args: string[],
  input: string,
): { status: number | null; stdout: string } {
  return withTempFolder("ssh", (folder) => {
    // ssh-keygen would take a byte order mark for part of the first name.
    writeFileSync(join(folder, "signers"), `${allowedSigners.trim().replaceAll("\r\n", "\n")}\n`);
    writeFileSync(join(folder, "signature"), armored);
    const files = ["-f", join(folder, "signers"), "-s", join(folder, "signature")];
    const result = spawnSync(systemProgram("ssh-keygen"), [...args, ...files], {
      input,
      encoding: "utf8",
      windowsHide: true,
    });
    if (errorCode(result.error) === "ENOENT") throw notInstalled();
    return { status: result.status, stdout: result.stdout ?? "" };
  });
}

/** A key file, or a public key whose private half is in the SSH agent. */
export type SigningKey = { file: string; publicKey: string | undefined } | { file?: undefined; publicKey: string };

/** Reads a value of git's user.signingkey. Undefined if it names no SSH key, as a GPG key id does not. */
export function findSigningKey(setting: string, cwd: string, env: Env): SigningKey | undefined {
  const literal = PUBLIC_KEY.exec(setting.replace(/^key::/, ""))?.[0];
  if (literal) return { publicKey: literal };
  const file = resolve(cwd, /^~[/\\]/.test(setting) ? join(homeFolder(env), setting.slice(2)) : setting);
  const content = readIfThere(file);
  if (content === undefined) return undefined;
  const publicKey = PUBLIC_KEY.exec(content.trim()) ?? PUBLIC_KEY.exec(readIfThere(`${file}.pub`)?.trim() ?? "");
  return { file, publicKey: publicKey?.[0] };
}

/** Gives the armored signature. Only when `interactive` may ssh-keygen ask for a passphrase on the terminal. */
export async function sign(
  key: SigningKey,
  payload: string,
  { env, interactive }: { env: Env; interactive?: boolean },
): Promise<string> {
  return withTempFolder("ssh", async (folder) => {
    const statement = join(folder, "statement");
    writeFileSync(statement, payload);
    const file = key.file ?? join(folder, "key.pub");
    if (key.file === undefined) writeFileSync(file, `${key.publicKey}\n`, { mode: 0o600 });
    await keygen(["-q", "-Y", "sign", "-n", NAMESPACE, "-f", file, statement], env, interactive);
    return readFileSync(`${statement}.sig`, "utf8").replaceAll("\r\n", "\n");
  });
}

async function keygen(args: string[], env: Env, interactive = false): Promise<void> {
  const unattended = { env: { ...env, ...withoutTerminalPrompts(env) }, signal: AbortSignal.timeout(UNATTENDED_MS) };
  const child = interactive
    ? spawn(systemProgram("ssh-keygen"), args, { env, stdio: ["inherit", "ignore", "inherit"] })
    : spawn(systemProgram("ssh-keygen"), args, {
        ...unattended,
        stdio: ["ignore", "ignore", "pipe"],
        windowsHide: true,
      });
  let said = "";
  child.stderr?.on("data", (chunk) => (said += chunk));
  const [status] = await once(child, "close").catch((error: Error) => {
    child.stderr?.destroy();
    if (errorCode(error) === "ENOENT") throw notInstalled();
    said = error.name === "AbortError" ? "it waited a minute for the key" : error.message;
    return [];
  });
  if (status === 0) return;
  const hint = "If the key has a passphrase, or user.signingkey is its public half, load it first: ssh-add <key>";
  throw new TgpError(
    "SIGNING_FAILED",
    `ssh-keygen could not sign: ${oneLine(said || `exit code ${status}`, 300)}`,
    hint,
  );
}

/** The public key that a signature carries, as an allowed_signers line spells it. */
export function publicKeyOf(armored: string): string {
  // After "SSHSIG" and a version comes the key, which starts with its type; each has its length in front.
  const bytes = Buffer.from(armored.replace(/-----.*?-----/g, ""), "base64");
  const key = bytes.subarray(14, 14 + bytes.readUInt32BE(10));
  return `${key.subarray(4, 4 + key.readUInt32BE(0))} ${key.toString("base64")}`;
}

/**
 * Variables that send OpenSSH's questions to the user's askpass program, or to one that declines.
 * Unlike BatchMode, this leaves the user's own ssh command as it is.
 */
export function withoutTerminalPrompts(env: Env): Env {
  return { SSH_ASKPASS: env.SSH_ASKPASS || "false", SSH_ASKPASS_REQUIRE: "force" };
}

function notInstalled(): TgpError {
  return new TgpError(
    "SIGNING_FAILED",
    "Signed approvals need ssh-keygen, which was not found on PATH.",
    "Install OpenSSH 8.2 or newer (on Debian and Ubuntu: openssh-client).",
  );
}
