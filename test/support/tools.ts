// Programs that a machine may lack. Their tests skip visibly, except under .ci/run, which installs them all.
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";

/** For `test.skipIf`. */
export function needs(available: unknown): boolean {
  return !available && process.env.TGP_TEST_ALL !== "1";
}

/** A PATH on which git knows reftable and config hooks. */
export function newerGit(): string | undefined {
  const folder = process.env.TGP_TEST_TOOLS;
  return folder && existsSync(join(folder, "git")) ? `${folder}${delimiter}${process.env.PATH}` : undefined;
}
