// Keeps the config's least version current, since what init writes may be too new for an older tgp.
import { lstatSync } from "node:fs";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { orError } from "../../run/errors.ts";
import { VERSION } from "../../system/build.ts";
import { CONFIG_PATH } from "../../workflow/config-defaults.ts";
import { compareVersions, VERSION_ENTRY, VERSION_KEY } from "../../workflow/least-version.ts";
import { lineBreakOf, planBytes, readBytes } from "../file-text.ts";
import { joinPlans, onlyNotes, type Plan } from "../plan.ts";

export const VERSION_LINES = `# The oldest tgp that can work on this project. tgp init raises it.\n${VERSION_KEY}: ${VERSION}\n`;

/** For a config that exists and is valid. Every other byte of it stays. */
export async function planLeastVersion(root: string): Promise<Plan> {
  const file = join(root, CONFIG_PATH);
  const text = lstatSync(file, { throwIfNoEntry: false })?.isFile() ? readBytes(file) : undefined;
  const named = VERSION_ENTRY.exec(text ?? "")?.[2];
  if (text === undefined || (named && compareVersions(named, VERSION) >= 0)) return joinPlans();

  const added = `${text.endsWith("\n") ? "" : "\n"}\n${VERSION_LINES}`.replaceAll("\n", lineBreakOf(text));
  const content = named ? text.replace(VERSION_ENTRY, (_, key) => key + VERSION) : text + added;
  const { parseConfig } = await import("../../workflow/config.ts");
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
