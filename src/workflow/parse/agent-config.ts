// The `agents` of the config, and the name by which a task or a flag chooses one.
import * as z from "zod/mini";
import { BUILT_IN_AGENTS } from "../config-defaults.ts";
import type { Source } from "./source.ts";

const words = z.array(z.string().check(z.minLength(1)));
const program = z.optional(words.check(z.minLength(1)));

export const agentChoiceSchema = z
  .string()
  .check(z.regex(/^\w[\w-]{0,99}(:\w\S{0,199})?$/, 'must be the name of an agent, or "name:model"'));

export const writtenAgent = z.strictObject({
  use: z.optional(z.enum(BUILT_IN_AGENTS)),
  command: program,
  acp: program,
  model: z.optional(z.string()),
  args: z.optional(words),
  allow: z.optional(words),
  skip_permissions: z.optional(z.boolean()),
});

export type AgentConfig = z.infer<typeof writtenAgent>;

export function checkAgents(source: Source, agents: Record<string, AgentConfig> = {}, chosen?: string): void {
  const known = [...new Set([...BUILT_IN_AGENTS, ...Object.keys(agents)])];
  for (const [name, { use, command, acp }] of Object.entries(agents)) {
    const kinds = [use, command, acp].filter(Boolean).length;
    if (kinds > 1 || (kinds === 0 && !BUILT_IN_AGENTS.some((builtIn) => builtIn === name))) {
      source.report(["agents", name], `Give "${name}" one of "command", "acp" and "use".`, "key");
    }
  }
  const name = chosen?.split(":")[0];
  if (name && !known.includes(name)) source.unknown(["agent"], "agent", name, () => known);
}
