// Whether the people whom the base names have approved. Where approvals are signed, a person is a key.
import { approverName } from "../../run/rules/approvals.ts";
import { quorumsOfOwners, tallyText, unmet } from "../../run/rules/approvers.ts";
import { matchGlobs } from "../../system/globs.ts";
import { publicKeyOf } from "../../system/ssh.ts";
import type { ProjectConfig } from "../../workflow/config-defaults.ts";
import type { RecordedRuling } from "../runs/records.ts";

/**
 * The base's owners decide, whatever the run was started with. The signatures have been checked by now.
 * `saw` says whether a ruling was on the path's final content.
 */
export function ownersLacking(
  config: ProjectConfig,
  path: string,
  rulings: readonly RecordedRuling[],
  saw: (ruling: RecordedRuling) => boolean,
): string | undefined {
  const quorums = quorumsOfOwners(config.owners, [path], matchGlobs);
  if (quorums.length === 0) return undefined;
  const approvals = rulings.filter((ruling) => ruling.kind === "approved" && saw(ruling));
  const people = new Map(
    approvals.map((ruling) => [config.approvals === "signed" ? keyOf(ruling) : ruling, approverName(ruling)]),
  );
  const short = unmet(quorums, [...people.values()]).map((one) => tallyText({ ...one, paths: undefined }));
  return short.length > 0 ? short.join("; and ") : undefined;
}

/** The task that one key approved under two names, as a line of allowed signers with several names lets it. */
export function approvedTwice(rulings: readonly RecordedRuling[]): string | undefined {
  const keys = rulings.map((ruling) => `${keyOf(ruling)} ${ruling.statement()}`);
  return rulings.find((_, index) => keys.indexOf(keys[index] ?? "") < index)?.task;
}

function keyOf({ signature }: RecordedRuling): string | undefined {
  return signature && publicKeyOf(signature.armored);
}
