import { basename, dirname, join } from "node:path";

// build.mjs defines these two.
declare const TGP_VERSION: string;
declare const TGP_BUILD: string;

export const VERSION: string = TGP_VERSION;
/** Differs between any two builds whose code differs. */
export const BUILD: string = TGP_BUILD;

/** A path inside the installed package, whether this code runs from dist/ or, in tests, from src/system/. */
export function packagePath(...parts: string[]): string {
  const root = basename(__dirname) === "dist" ? dirname(__dirname) : dirname(dirname(__dirname));
  return join(root, ...parts);
}
