// tgp's part of a file that belongs to the user.
import { TgpError } from "../../run/errors.ts";

/** Both take a missing file as "", and `remove` gives "" when nothing is left. Each changes nothing the second time. */
export interface Edit {
  path: string;
  reason: string;
  add: (text: string) => string;
  remove: (text: string) => string;
}

export function unusable(path: string, cause: string): TgpError {
  return new TgpError(
    "CONFIG_INVALID",
    `tgp cannot edit ${path}: ${cause}.`,
    "Mend the file and run this again, or name only the other agents with --agent. Nothing was changed.",
  );
}
