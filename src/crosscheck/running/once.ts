// One run of the test command, or of its runners alone, in the worktree or in the copy.
import { mkdtempSync, writeFileSync } from "node:fs";
import { isAbsolute, join } from "node:path";
import { remembered } from "../../run/maps.ts";
import type { Env } from "../../system/environment.ts";
import { isInside, realPath, routeFrom } from "../../system/paths.ts";
import { programFor } from "../../system/shells.ts";
import { removeFolder } from "../../system/temp-folder.ts";
import { envForJava, watchReports } from "../runners/junit/reports.ts";
import type { Plan } from "../runners/runner.ts";
import { type Recording, readEvents, type Start, type Step } from "./events.ts";
import { execute, type Limits, type Ran, type Site } from "./execute.ts";
import type { Hooks } from "./hooks.ts";
import { type Interpreted, interpret } from "./interpret.ts";
import { endsWith, stepsOf } from "./script.ts";

export interface Order extends Omit<Site, "folder"> {
  hooks: Hooks;
  plan: Plan;
  /** The command, or the starts of runners to repeat. Their paths and environments are already those of this place. */
  what: { run: string; shell?: string } | Start[];
  limits: Limits;
  /** The globs of JUnit reports, which are then all that is read. */
  junit?: string[];
  /** The tracked file behind a path from the root or a class. */
  sourceOf: (name: string) => string;
}

export interface Once extends Interpreted {
  ran: Ran;
  recordings: Recording[];
  steps: Step[];
}

export async function runOnce(order: Order): Promise<Once> {
  const { hooks, plan, what, limits, junit, cwd } = order;
  const folder = mkdtempSync(join(hooks.folder, "run-"));
  try {
    writeFileSync(join(folder, "plan.json"), JSON.stringify(plan));
    const site = { ...order, folder };
    const reports = await watchReports(junit, cwd);
    const ran = Array.isArray(what) ? await repeat(what, site, limits) : await runCommand(what, site, order);
    const [{ recordings: hooked, steps }, events] = [readEvents(folder), await reports()];
    const fileOf = fileFinder(order);
    // A test may run a runner on a project of its own making.
    const own = hooked.filter(({ start }) => isInside(plan.root, start?.cwd ?? "") || hooked.length === 1);
    const recordings = [...own, ...(events.length > 0 ? [{ runner: "junit", events }] : [])];
    const local = (text: string): string =>
      text.replaceAll(`file://${plan.root}/`, "").replaceAll(`${plan.root}/`, "").replaceAll(plan.root, ".");
    ran.output = local(ran.output);
    const interpreted = interpret(ran, recordings, {
      fileOf,
      local,
      goesOn: plan.goesOn,
      isLast: (found) =>
        Array.isArray(what) ? found.length >= what.length : endsWith(stepsOf(what.run, cwd), found, plan.goesOn),
    });
    interpreted.results.ms = ran.ms;
    return { ...interpreted, ran, recordings, steps };
  } finally {
    removeFolder(folder);
  }
}

function runCommand({ run, shell }: { run: string; shell?: string }, site: Site, order: Order): Promise<Ran> {
  const { hooks, junit, plan, limits } = order;
  const own: Env = junit ? site.env : { ...hooks.env(site.env), TGP_TESTS: site.folder };
  const env = { ...own, ...envForJava(own, plan) };
  return execute(programFor(junit ? run : hooks.script(run), shell, env, site.folder), { ...site, env }, limits);
}

/** One after another, since two suites may share a port or a database. */
async function repeat(starts: Start[], site: Site, limits: Limits): Promise<Ran> {
  const runs: Ran[] = [];
  for (const { argv, cwd, env } of starts) {
    const [file = "", ...args] = argv;
    runs.push(await execute({ file, args }, { ...site, cwd, env: { ...env, TGP_TESTS: site.folder } }, limits));
  }
  const worst = runs.find(({ ending }) => ending === "stopped") ?? runs.find(({ ending }) => ending !== "passed");
  return {
    ending: worst?.ending ?? "passed",
    note: worst?.note ?? "",
    output: runs.map(({ output }) => output).join("\n"),
    ms: runs.reduce((sum, { ms }) => sum + ms, 0),
    longestSilenceMs: Math.max(0, ...runs.map((run) => run.longestSilenceMs)),
  };
}

/** A result from outside the root is of another tree's file, or of a project that a test made. */
function fileFinder({ plan: { root }, sourceOf }: Order): (name: string) => string | undefined {
  const known = new Map<string, string>();
  const find = (name: string): string => {
    if (!isAbsolute(name)) return sourceOf(name);
    const found = [name, realPath(name)].find((path) => isInside(root, path));
    return found ? sourceOf(routeFrom(root, found)) : "";
  };
  return (name) => remembered(known, name, () => find(name)) || undefined;
}
