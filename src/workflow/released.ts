// What earlier releases copied into projects. Only a copy that nobody has edited is tgp's to replace or remove.
import { sha256 } from "../system/hashes.ts";

/** By the start of each text's SHA-256. A release that changes one of these files adds the text before it here. */
const WORKFLOWS = new Map([
  ["e0fb6a9d825b35d11eb6a7bb787260e5", "bugfix"],
  ["9467eb41e8ddbe39dfc30d2410fa3ba4", "dummy-12"],
  ["6471888bf477f4759908e136f2fdf8bb", "feature"],
  ["21fa7a3b0255cf83aa740f29a080bc8d", "refactor"],
  ["1984fa6dab9c4657ccc2e07eeba0b875", "review"],
  ["d5c76056cbfa8786ee60f1e76cae4d63", "signoff"],
]);
const SKILLS = ["e4e6eb64030715b9881723aaf559d4a5", "3585c89c21b860709033c31c81878fe5"];

export const RELEASED_WORKFLOWS: readonly string[] = [...WORKFLOWS.values()];

/** The name of the released workflow that has this text. */
export function releasedWorkflow(text: string): string | undefined {
  return WORKFLOWS.get(fingerprint(text));
}

export function isReleasedSkill(text: string): boolean {
  return SKILLS.includes(fingerprint(text));
}

/** The same for a text however git or an editor has saved it. */
export function fingerprint(text: string): string {
  return sha256(
    `${text
      .replace(/^\uFEFF/, "")
      .replace(/\r\n?/g, "\n")
      .trimEnd()}\n`,
  ).slice(0, 32);
}
