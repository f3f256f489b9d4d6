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
  // What the project spelled out wins over a language's usual command.
  const commands = (kind: "test" | "lint" | "format"): string[] =>
    (targets[kind] && (!scripts[kind] || languages.some((found) => found[kind]))
      ? [targets]
      : [scripts, ...languages]
    ).flatMap((found) => {
      if (found[kind]) used.add(found);
      return found[kind] ?? [];
    });
  return {
    test: commands("test").join(" && ") || undefined,
    lint: [...commands("lint"), ...commands("format")].join(" && ") || undefined,
    definedIn: [...used].flatMap((found) => found.definedIn ?? []),
    notes: scripts.notes ?? [],
  };
}
