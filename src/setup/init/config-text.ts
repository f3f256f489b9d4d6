// What init writes into the config: all of a first one, and later only its least version.
import { lstatSync } from "node:fs";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { orError } from "../../run/errors.ts";
import { oneLine } from "../../run/text.ts";
import { VERSION } from "../../system/build.ts";
import { CONFIG_PATH, DEFAULT_CONFIG } from "../../workflow/config-defaults.ts";
import { compareVersions, VERSION_ENTRY, VERSION_KEY } from "../../workflow/least-version.ts";
import { joinPlans, lineBreakOf, onlyNotes, planBytes, readBytes, type SetupPlan } from "../file-changes.ts";
import type { ChosenCommand } from "./commands.ts";

type Command = Pick<ChosenCommand, "command" | "leftOut">;

export interface Choices {
  test: Command;
  lint: Command;
  setup?: string | undefined;
  /** Paths to protect beyond the default ones. */
  protect: string[];
  /** Set where it is neither main nor master. */
  trunk: string | undefined;
}

/** The first config of a project. */
export function configText({ test, lint, setup, protect, trunk }: Choices): string {
  const list = (items: string[], indent: string): string =>
    items.map((item) => `${indent}- ${scalar(item)}`).join("\n");
  return `# tgp's settings for this project. CI reads them from the trunk, so an edit counts once it is merged.
# To check this file: tgp doctor

${VERSION_LINES}
# What the workflows' gates run, from the repository's root. null leaves a command's gates out.
commands:
${leftOut(test)}${test.command ? `  test: ${scalar(test.command)}` : "  # A workflow that needs tests will not start until this is set.\n  # test: make test"}
  # Include the format check, so that formatting at commit time changes nothing that has passed.
${leftOut(lint)}  lint: ${lint.command ? scalar(lint.command) : "null"}
  # Installs the dependencies in a new worktree or a CI job. It must change nothing outside that folder.
  ${setup ? `setup: ${scalar(setup)}` : "# setup: npm ci"}

# Which changes must have passed a run. A path must satisfy each rule that matches it.
require:
  - # Any workflow in .tgp/workflows counts. Code merges with no approval only where the old tests cover it (see ask_when).
    # To accept only those that end in a person's approval:
    # workflows: [feature, bugfix, signoff]
    # To let a bot change these, protected or not (then run tgp init again, for a merge queue's sake):
    # except_authors: [{ author: "dependabot[bot]", paths: [package.json, package-lock.json] }]
    paths: ["**"] # To let documents through: ["**", "!**/*.md"]

# A change to one of these needs a person's approval, since it could weaken the gates.
protect:
${list([...new Set([...DEFAULT_CONFIG.protect, ...protect])], "  ")}

# The branch that changes are merged into. Default: origin's HEAD, else main or master.
${trunk ? `trunk: ${scalar(trunk)}` : "# trunk: main"}

# recorded, or signed: each approval needs an SSH signature by a key in .tgp/allowed_signers.
approvals: recorded

# true: on GitHub, an approving review and signoff's commands cover a change that has no run. Then run tgp init again.
# forge_reviews: true

# enforce, or warn: the git hooks say what is wrong and let it pass.
hooks: enforce

# manual, or auto: a run is on the remote from its start, for approval from another clone.
sync: manual

# refs, or branches: for a host that refuses refs outside refs/heads/.
transport: refs

# true stores the gates' output, masked, in the run, where anyone who can fetch it can read it.
share_logs: false
`;
}

function leftOut({ leftOut }: Command): string {
  return leftOut.map(({ command, why }) => `  # Left out, since it ${oneLine(why)}: ${command}\n`).join("");
}

function scalar(text: string): string {
  const isPlain = /^[a-z][\w ./&=-]*(:\w[\w ./&=-]*)*$/i.test(text) && !/^(true|false|null)$/i.test(text);
  return isPlain ? text : JSON.stringify(text);
}

const VERSION_LINES = `# The oldest tgp that can work on this project. tgp init raises it.\n${VERSION_KEY}: ${VERSION}\n`;

/**
 * Raises the least version in a valid config, since what init writes may be too new for an older tgp.
 * Every other byte of the config stays.
 */
export async function planLeastVersion(root: string): Promise<SetupPlan> {
  const file = join(root, CONFIG_PATH);
  const text = lstatSync(file, { throwIfNoEntry: false })?.isFile() ? readBytes(file) : undefined;
  const named = VERSION_ENTRY.exec(text ?? "")?.[2];
  if (text === undefined || (named && compareVersions(named, VERSION) >= 0)) return joinPlans();

  const added = `${text.endsWith("\n") ? "" : "\n"}\n${VERSION_LINES}`.replaceAll("\n", lineBreakOf(text));
  const content = named ? text.replace(VERSION_ENTRY, (_, key) => key + VERSION) : text + added;
  const { parseConfig } = await import("../../workflow/parse/config.ts");
  const [before, after] = [text, content].map((bytes) =>
    orError(() => parseConfig(Buffer.from(bytes, "latin1").toString(), CONFIG_PATH)),
  );
  // No line can be added to a config that is written as JSON, for example.
  if (!isDeepStrictEqual(before, after)) {
    return onlyNotes(`So that an older tgp asks to be upgraded, add to ${CONFIG_PATH}: ${VERSION_KEY}: "${VERSION}"`);
  }
  return {
    changes: [planBytes(CONFIG_PATH, content, "the oldest tgp that can work here")],
    notes: [
      `Once ${CONFIG_PATH} is merged, a tgp older than ${VERSION} stops working here. Upgrade CI and your team first.`,
    ],
  };
}
