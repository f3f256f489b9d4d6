import picomatch from "picomatch";
import type { Matcher } from "../run/change.ts";

/** Dot files match, and an entry that starts with `!` takes paths out wherever it stands in the list. */
export const matchGlobs: Matcher = (globs) => {
  const ignore = globs.filter((glob) => glob.startsWith("!")).map((glob) => glob.slice(1));
  const include = globs.filter((glob) => glob !== "" && !glob.startsWith("!"));
  if (include.length === 0 && ignore.length === 0) return () => false;
  // Flag s lets a wildcard match a line break, which a file name may hold.
  const options = { dot: true, windows: false, flags: "s", ignore: ignore.filter(Boolean) };
  const matches = picomatch(include.length > 0 ? include : ["**"], options);
  return (path) => matches(path);
};
