// Finds how a project is tested and linted, from its files alone. Nothing is run.
import { go, make, rust } from "./languages.ts";
import { node } from "./node.ts";
import { type Found, ProjectFiles } from "./project-files.ts";
import { python } from "./python.ts";

export interface ProjectCommands {
  test: string | undefined;
  /** Includes the format check. */
  lint: string | undefined;
  /** The files that say what these commands really run. */
  definedIn: string[];
  notes: string[];
}

export function findCommands(root: string): ProjectCommands {
  const files = new ProjectFiles(root);
  const [scripts, targets] = [node(files), make(files)];
  const languages = [python, go, rust].map((language) => language(files));
  const used = new Set<Found>();
  const commands = (kind: "test" | "lint" | "format"): string[] => {
    // A Make target wins over a language's usual command. It yields only to a script that stands alone.
    const makeWins = targets[kind] && (!scripts[kind] || languages.some((found) => found[kind]));
    const sources = (makeWins ? [targets] : [scripts, ...languages]).filter((found) => found[kind]);
    for (const found of sources) used.add(found);
    return sources.flatMap((found) => found[kind] ?? []);
  };
  return {
    test: commands("test").join(" && ") || undefined,
    lint: [...commands("lint"), ...commands("format")].join(" && ") || undefined,
    definedIn: [...used].flatMap((found) => found.definedIn ?? []),
    notes: scripts.notes ?? [],
  };
}
