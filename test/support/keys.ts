import type { Sandbox } from "./sandbox.ts";
import { lacks } from "./tools.ts";

export const NO_SSH_KEYGEN = lacks("ssh-keygen");

/** A new SSH key in the sandbox's home folder. */
export function makeKey(box: Sandbox, name: string, passphrase = "") {
  const home = box.folder("home");
  home.exec("ssh-keygen", ["-q", "-t", "ed25519", "-a", "1", "-N", passphrase, "-C", "", "-f", name]);
  return { file: home.path(name), publicKey: home.read(`${name}.pub`).trim() };
}
