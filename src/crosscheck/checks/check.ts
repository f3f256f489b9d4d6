import type { Change } from "../change/change.ts";
import type { Observe } from "../observe.ts";
import type { Finding } from "../report.ts";

/** A pure function of what was seen. `earlier` are the findings of the checks before it in the registry. */
export type Check = (change: Change, observe: Observe, earlier: readonly Finding[]) => Promise<Finding[]>;
