import { spawnSync } from "node:child_process";
import type { Sandbox } from "./sandbox.ts";

export const NO_SSH_KEYGEN = process.env.TGP_TEST_ALL !== "1" && spawnSync("ssh-keygen", ["-?"]).error !== undefined;

/** A new SSH key in the sandbox's home folder. */
export function makeKey(box: Sandbox, name: string, passphrase = "") {
  const home = box.folder("home");
  home.exec("ssh-keygen", ["-q", "-t", "ed25519", "-a", "1", "-N", passphrase, "-C", "", "-f", name]);
  return { file: home.path(name), publicKey: home.read(`${name}.pub`).trim() };
}
