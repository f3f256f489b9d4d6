// Programs that a machine may lack. Their tests skip visibly, except under .ci/run, which installs them all.
import { spawnSync } from "node:child_process";
import { delimiter, join } from "node:path";
import { hasProgram } from "../../src/system/programs.ts";

/** For `test.skipIf`. Where being there is not enough, the program must also succeed with the arguments in `probe`. */
export function lacks(program: string | undefined, ...probe: string[]): boolean {
  if (process.env.TGP_TEST_ALL === "1") return false;
  if (!program) return true;
  return probe.length > 0 ? spawnSync(program, probe).status !== 0 : !hasProgram(program, process.env, process.cwd());
}

/** The path of a program in the folder that .ci/run fills. */
export function testTool(name: string): string | undefined {
  const folder = process.env.TGP_TEST_TOOLS;
  return folder ? join(folder, name) : undefined;
}

/** It knows reftable and config hooks. */
export const NEWER_GIT = testTool("git");

export const PATH_WITH_NEWER_GIT = `${process.env.TGP_TEST_TOOLS}${delimiter}${process.env.PATH}`;
