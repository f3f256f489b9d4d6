import { broken } from "./broken.ts";
import { changed } from "./changed.ts";
import type { Check } from "./check.ts";
import { command } from "./command.ts";
import { flaky } from "./flaky.ts";
import { mutants } from "./mutants.ts";
import { proof } from "./proof.ts";
import { removed } from "./removed.ts";
import { reproduced } from "./reproduced.ts";
import { bent, loosened } from "./syntax.ts";
import { unseen } from "./unseen.ts";

/** In the order in which they run. */
export const CHECKS: readonly Check[] = [
  broken,
  changed,
  proof,
  removed,
  command,
  unseen,
  flaky,
  loosened,
  bent,
  reproduced,
  mutants,
];
