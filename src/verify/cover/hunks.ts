// Rebuilds a blob that no commit holds, where it is a file with only some of the hunks that a later version has.

import { createHash } from "node:crypto";
import { patches } from "../../git/diff.ts";
import { readObjects, writeBlob } from "../../git/objects.ts";
import type { Repository } from "../../git/repository.ts";
import type { Entry } from "../../run/events.ts";
import { LIMITS } from "../../run/limits.ts";

// Every choice of hunks is hashed, so these two bound the time.
const MOST_HUNKS = 14;
const MOST_BYTES = 256 * 2 ** 20;
const HEADER = /^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@/gm;

/** Gives a function that writes the blob of that id, if some choice of the hunks makes it, and says whether it did. */
export function partialVersions(repo: Repository, from: NonNullable<Entry>, to: NonNullable<Entry>) {
  const [patch] = patches(repo, [{ from, to }], { context: 0, maxBytes: LIMITS.gateFileBytes });
  const headers = [...(patch?.hunks ?? "").matchAll(HEADER)];
  const choices = new Map<string, number>();
  const sides = headers.length > 1 && headers.length <= MOST_HUNKS ? readObjects(repo, [from.blob, to.blob]) : [];
  const [before = [], after = []] = sides.map((content) => content?.toString("latin1").split(/(?<=\n)/));
  const lines = (all: string[], start: number, end?: number): Buffer =>
    Buffer.from(all.slice(start, end).join(""), "latin1");

  let kept = 0;
  const hunks = headers.map(([, oldStart, oldCount, newStart, newCount]) => {
    const [old, now] = [span(oldStart, oldCount), span(newStart, newCount)];
    const lead = lines(before, kept, old[0]);
    kept = old[1];
    return { lead, left: lines(before, ...old), taken: lines(after, ...now) };
  });
  const rest = lines(before, kept);
  const content = (choice: number): Buffer =>
    Buffer.concat([...hunks.flatMap(({ lead, left, taken }, at) => [lead, (choice >> at) & 1 ? taken : left]), rest]);

  const count = 2 ** hunks.length;
  if (sides.length > 0 && count * content(count - 1).length <= MOST_BYTES) {
    for (let choice = 1; choice < count; choice++) choices.set(blobId(content(choice), from.blob), choice);
  }
  return (blob: string): boolean => {
    const choice = choices.get(blob);
    return choice !== undefined && writeBlob(repo, content(choice)) === blob;
  };
}

/** A side with no lines is numbered by the line before it. */
function span(start = "", count = "1"): [number, number] {
  const first = Number(start) - (count === "0" ? 0 : 1);
  return [first, first + Number(count)];
}

function blobId(content: Buffer, sample: string): string {
  const hash = createHash(sample.length === 40 ? "sha1" : "sha256");
  return hash.update(`blob ${content.length}\0`).update(content).digest("hex");
}
