import * as z from "zod/mini";
import { approverCount, approverList, isReachable, UNREACHABLE } from "../../gates/keys.ts";
import { needsAgent } from "../../gates/registry.ts";
import { askWhenSchema, type Gate, type Owners } from "../../run/workflow.ts";
import { DEFAULT_CONFIG, DEFAULT_RULE, type ProjectConfig, type Rule } from "../config-defaults.ts";
import { type GateSet, setNames, USE } from "../gate-sets.ts";
import { assertNewEnough, VERSION_KEY, VERSION_PATTERN } from "../least-version.ts";
import { agentChoiceSchema, checkAgents, writtenAgent } from "./agent-config.ts";
import { readGate } from "./gate.ts";
import { checkSharedGate } from "./references.ts";
import { Source } from "./source.ts";
import { globSchema, nameSchema } from "./written.ts";

const globs = z.array(globSchema);
const someGlobs = z.optional(globs.check(z.minLength(1)));
const COMMAND_OR_NULL = "must be a command, or null to leave its gates out";
const command = z.string().check(
  z.regex(/\S/, COMMAND_OR_NULL),
  z.refine((text) => !text.includes("\u00a0"), "has a no-break space, at which a shell does not split words"),
);
const branch = z.string().check(z.regex(/^(?!-|.*\.\.)[^\s~^:?*[\\]+$/, "must be the name of a branch"));

const exemption = z.union([z.string(), z.strictObject({ author: z.string(), paths: globs.check(z.minLength(1)) })], {
  error: "must be an author, or { author: <name>, paths: [<globs>] }",
});

// These join the one list of protected paths, where a "!" would take a path out of every entry.
const ownedGlob = globSchema.check(
  z.regex(/^(?!!)/, 'cannot start with "!" here. Put it in the list of "protect" itself'),
);
const owned = z
  .strictObject({
    paths: z.array(ownedGlob).check(z.minLength(1)),
    owners: approverList(),
    count: z.optional(approverCount()),
  })
  .check(z.refine(({ owners, count }) => isReachable(owners, count), UNREACHABLE));

export const writtenConfig = z.strictObject({
  [VERSION_KEY]: z.optional(z.string().check(z.regex(VERSION_PATTERN, "must be a version, such as 0.2.0"))),
  commands: z.optional(z.record(nameSchema, z.nullable(command))),
  gates: z.optional(z.record(nameSchema, z.array(z.unknown()).check(z.minLength(1)))),
  require: z.optional(
    z.array(
      z.strictObject({
        paths: someGlobs,
        workflows: z.optional(z.array(z.string()).check(z.minLength(1))),
        gates: z.optional(z.array(nameSchema).check(z.minLength(1))),
        branches: someGlobs,
        except_authors: z.optional(z.array(exemption)),
      }),
    ),
  ),
  protect: z.optional(
    z.array(z.union([globSchema, owned], "must be a glob, or { paths: [<globs>], owners: [<people>] }")),
  ),
  test_files: someGlobs,
  junit: someGlobs,
  trunk: z.optional(branch),
  ask_when: z.optional(askWhenSchema),
  approvals: z.optional(z.enum(["recorded", "signed"])),
  forge_reviews: z.optional(z.boolean()),
  policy_version: z.optional(z.int().check(z.gte(1))),
  hooks: z.optional(z.enum(["enforce", "warn"])),
  sync: z.optional(z.enum(["manual", "auto"])),
  transport: z.optional(z.enum(["refs", "branches"])),
  share_logs: z.optional(z.boolean()),
  parallel_tests: z.optional(z.boolean()),
  agent: z.optional(agentChoiceSchema),
  agents: z.optional(z.record(nameSchema, writtenAgent)),
});

export function parseConfig(text: string, file: string): ProjectConfig {
  assertNewEnough(text);
  const source = new Source(text, file);
  const written = source.value === undefined ? undefined : source.read(writtenConfig, source.value ?? {}, []);
  // YAML reads a blank as null, but a line left unfinished must not switch the tests off.
  for (const name of Object.keys(written?.commands ?? {})) {
    if (source.isBlank(["commands", name])) source.report(["commands", name], `"${name}" ${COMMAND_OR_NULL}.`);
  }
  if (source.problemCount === 0) checkAgents(source, written?.agents, written?.agent);
  const gates = readGateSets(source, written?.gates, written?.require ?? []);
  if (!written || source.problemCount > 0) throw source.refusal("CONFIG_INVALID", `Correct ${file}.`);
  const { gates: _, [VERSION_KEY]: _version, ...plain } = written;
  return {
    ...DEFAULT_CONFIG,
    ...plain,
    ...protection(written.protect ?? DEFAULT_CONFIG.protect),
    ...(gates && { gates }),
    commands: Object.fromEntries(Object.entries(written.commands ?? {}).sort(([a], [b]) => (a < b ? -1 : 1))),
    require: written.require?.map((rule) => ({ ...DEFAULT_RULE, ...rule })) ?? DEFAULT_CONFIG.require,
  };
}

function protection(entries: (string | Owners)[]): Pick<ProjectConfig, "protect" | "owners"> {
  const owners = entries.filter((entry) => typeof entry !== "string");
  const protect = entries.flatMap((entry) => (typeof entry === "string" ? entry : entry.paths));
  return owners.length > 0 ? { protect, owners } : { protect };
}

/** Reads the config's `gates`, and checks that its rules name only sets that exist. */
function readGateSets(
  source: Source,
  written: Record<string, unknown[]> | undefined,
  rules: readonly Pick<Rule, "gates">[],
): Record<string, GateSet> | undefined {
  const read = (name: string, values: unknown[], inLastStage: boolean): Gate[] =>
    values.flatMap((value, index) => {
      const placed = readGate(source, value, ["gates", name, index], inLastStage);
      if (placed?.gate.type === USE) source.report(placed.path, "A set cannot use another. List its gates.");
      else if (placed) checkSharedGate(source, placed);
      return placed?.gate ?? [];
    });
  const sets = Object.entries(written ?? {}).map(([name, values]): [string, GateSet] => {
    const gates = read(name, values, false);
    return [
      name,
      {
        gates,
        inLastStage: source.problemCount > 0 ? gates : read(name, values, true),
        needsAgent: needsAgent({ outputs: [], gates }),
      },
    ];
  });
  const gates = written && Object.fromEntries(sets);
  const known = setNames({ gates });
  for (const [index, rule] of rules.entries()) {
    const unknown = rule.gates?.find((name) => !known.includes(name));
    if (unknown) source.unknown(["require", index, "gates"], "set of gates", unknown, () => known);
  }
  return gates;
}
