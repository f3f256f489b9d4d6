import { distance } from "fastest-levenshtein";
import { listed, oneLine } from "../run/text.ts";

const LONGEST_NAME = 100;

/** A sentence that names the known name nearest to a mistaken one, or all of them where none is near. */
export function suggestion(name: string, known: readonly string[]): string {
  const [best] = known
    .map((candidate) => ({ candidate, apart: howFar(comparable(name), comparable(candidate)) }))
    .sort((a, b) => a.apart - b.apart);
  if (!best) return "There are none.";
  if (best.apart <= 0.5) return `Did you mean ${quoted(best.candidate)}?`;
  return `Known: ${listed(known, 30)}.`;
}

export function quoted(text: string): string {
  return `"${oneLine(text.slice(0, 10 * LONGEST_NAME), LONGEST_NAME)}"`;
}

function comparable(name: string): string {
  return name.slice(0, LONGEST_NAME).toLowerCase().replace(/[-_ ]/g, "");
}

/** From 0 for the same name to 1 for nothing in common. An abbreviation counts as near. */
function howFar(a: string, b: string): number {
  const share = distance(a, b) / Math.max(a.length, b.length, 1);
  const abbreviates = Math.min(a.length, b.length) >= 3 && (a.includes(b) || b.includes(a));
  return abbreviates ? share / 2 : share;
}
