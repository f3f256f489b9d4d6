// Which command `prove` runs: the one that it is told, or the first of those it finds that runs the changed tests.
import { join } from "node:path";
import { isConcern, ofKind, type Report } from "../../crosscheck/index.ts";
import { findCommands } from "../../detect/commands.ts";
import type { Candidate } from "../../detect/found.ts";
import { TgpError } from "../../run/errors.ts";
import { listed } from "../../run/text.ts";
import { realPath, routeFrom } from "../../system/paths.ts";
import { CONFIG_PATH, type ProjectConfig } from "../../workflow/config-defaults.ts";
import type { Context } from "../call/context.ts";

export interface TestCommands {
  candidates: Candidate[];
  /** The folder that they run in, "" for the root. */
  scope: string;
  /** What would install the packages, where the config does not say. */
  install?: string;
}

export interface Chosen extends Candidate {
  report: Report;
  /** The commands that were tried before it. */
  passedOver: { command: string; why: string }[];
}

/** Each costs a whole cross-check. One that cannot run at all ends quickly, and does not count. */
const MOST_RUN = 3;

/** The project's config speaks for its root. Without one, the folder of the call comes first. */
export function testCommands(
  { repo, cwd }: Context,
  given: string | undefined,
  { commands }: ProjectConfig,
): TestCommands {
  const here = routeFrom(repo.root, realPath(cwd)).replace(/^\.$/, "");
  if (given?.trim()) return { candidates: [{ run: given, from: "--command" }], scope: here };
  if (commands.test) return { candidates: [{ run: commands.test, from: CONFIG_PATH }], scope: "" };
  // A folder of tests looks like a project of its own, but its tests are run from the root.
  const scopes = /(^|\/)(tests?|spec)$/.test(here) ? [""] : [here, ""];
  for (const scope of commands.test === null ? [] : scopes) {
    const { tests, setup } = findCommands(join(repo.root, scope));
    if (tests.length > 0) return { candidates: tests, scope, install: commands.setup ? undefined : setup };
  }
  const why =
    commands.test === null ? `commands.test is null in ${CONFIG_PATH}` : "none was found in this project's files";
  throw new TgpError(
    "CONFIG_INVALID",
    `There is no test command: ${why}.`,
    'Name one: tgp prove --command "<your test command>"',
  );
}

/** Where none does better, the report is that of the first command that ran. */
export async function chooseCommand(
  { candidates, install }: TestCommands,
  check: (run: string) => Promise<Report>,
): Promise<Chosen> {
  const passedOver: Chosen["passedOver"] = [];
  const ran: Chosen[] = [];
  let refusal: TgpError | undefined;
  for (const candidate of candidates) {
    try {
      const chosen = { ...candidate, report: await check(candidate.run), passedOver: [...passedOver] };
      const why = shortcomingOf(chosen.report);
      // Another command could leave out the very tests that found a fault.
      if (!why || findsFault(chosen.report)) return chosen;
      passedOver.push({ command: candidate.run, why });
      if (ran.push(chosen) === MOST_RUN) break;
    } catch (error) {
      if (!(error instanceof TgpError && error.code === "TESTS_CANNOT_RUN")) throw error;
      refusal ??= error;
      passedOver.push({ command: candidate.run, why: "cannot run here" });
    }
  }
  if (ran[0]) return ran[0];
  const others = passedOver.slice(1).map(({ command }) => command);
  const message = [refusal?.message, ...(others.length > 0 ? [`Nor can these run: ${listed(others, 4)}`] : [])];
  const hint = [...(install ? [`The project's packages are installed by: ${install}\n`] : []), refusal?.hint];
  throw new TgpError("TESTS_CANNOT_RUN", message.join("\n"), hint.join(""));
}

function shortcomingOf({ runner, notRun }: Report): string | undefined {
  if (runner === null) return "gives only an exit code";
  return notRun.length > 0 ? `does not run ${listed(notRun, 3)}` : undefined;
}

function findsFault(report: Report): boolean {
  return (
    ofKind(report, "broken").length > 0 ||
    report.findings.some((found) => isConcern(found) && found.kind !== "unverified")
  );
}
