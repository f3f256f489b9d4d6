// JUnit reports, for any runner that writes them.
import { existsSync, readFileSync, rmSync } from "node:fs";
import { join, relative, resolve } from "node:path";
import { shortened } from "../../../run/text.ts";
import type { Env } from "../../../system/environment.ts";
import { decodeText } from "../../../system/files.ts";
import { MESSAGE_CHARACTERS, type Plan, type RunnerEvent } from "../runner.ts";

const USUAL = {
  "pom.xml": "**/target/{surefire,failsafe}-reports/TEST-*.xml",
  "build.gradle": "**/build/test-results/**/TEST-*.xml",
  "build.gradle.kts": "**/build/test-results/**/TEST-*.xml",
};
const GRADLE_REPORT = /[\\/]build[\\/]test-results[\\/]\w+[\\/]TEST-[^\\/]+\.xml$/;

/** Gives the function that reads the reports which were written since. Without a file, a result's `file` is its class. */
export async function watchReports(
  configured: string[] | undefined,
  cwd: string,
): Promise<() => Promise<RunnerEvent[]>> {
  const globs =
    configured ?? Object.entries(USUAL).flatMap(([name, glob]) => (existsSync(join(cwd, name)) ? glob : []));
  if (globs.length === 0) return async () => [];
  const { findReports } = await import("../../../system/junit-xml.ts");
  const stamps = async (): Promise<Map<string, string>> =>
    new Map((await Promise.all(globs.map((glob) => findReports(glob, cwd)))).flatMap((found) => [...found]));
  const before = await stamps();
  // Gradle skips a test task whose reports are there and whose inputs are the same. Its own cleanTest does this.
  const isGradle = ["build.gradle", "build.gradle.kts", "gradlew"].some((name) => existsSync(join(cwd, name)));
  for (const path of before.keys()) if (isGradle && GRADLE_REPORT.test(path)) rmSync(path, { force: true });
  return async () => {
    const written = [...(await stamps())].filter(([path, stamp]) => before.get(path) !== stamp);
    return (await Promise.all(written.map(([path]) => readReport(path, cwd)))).flat();
  };
}

export async function readReport(path: string, cwd: string): Promise<RunnerEvent[]> {
  const { parseJunit } = await import("../../../system/junit-xml.ts");
  const name = relative(cwd, path);
  const tests = parseJunit(name, decodeText(readFileSync(path)));
  if (!Array.isArray(tests)) return [{ type: "fault", message: `The report ${name} ${tests.fault}.` }];
  return tests.map(({ title, owner, file, outcome, reason }) => ({
    type: "result",
    file: file ? resolve(cwd, file) : owner || name,
    titles: file && owner && owner !== title ? [owner, title] : [title],
    outcome,
    message: shortened(reason, MESSAGE_CHARACTERS),
    group: /^(\w+)[([{].*\]$/.exec(title)?.[1],
  }));
}

/** Maven and Gradle take no hook, but they take properties from the environment. */
export function envForJava(env: Env, { goesOn, anyStart = [] }: Plan): Env {
  const classes = anyStart.map((file) => /(\w+Tests?|Test\w+)\.(java|kt)$/.exec(file)?.[1]);
  const only = `-Dtest=${classes.map((name) => `${name}*`)} -Dsurefire.failIfNoSpecifiedTests=false -DfailIfNoTests=false`;
  const isNarrowed = classes.length > 0 && classes.every(Boolean);
  if (!goesOn) return {};
  return {
    MAVEN_OPTS: `${env.MAVEN_OPTS ?? ""} -Dmaven.test.failure.ignore=true ${isNarrowed ? only : ""}`.trim(),
    GRADLE_OPTS: `${env.GRADLE_OPTS ?? ""} -Dorg.gradle.continue=true`.trim(),
  };
}
