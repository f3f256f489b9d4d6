// Finds how a project is tested, linted, installed and built, from its files alone. Nothing is run.
import { type Candidate, type Found, joined } from "./found.ts";
import { cmake, go, java, php, ruby, rust } from "./languages.ts";
import { make } from "./make.ts";
import { node } from "./node.ts";
import { ProjectFiles } from "./project-files.ts";
import { python } from "./python.ts";

export interface ProjectCommands {
  /** Commands that each run the tests of every language in the project, the likeliest first. */
  tests: Candidate[];
  /** What a command is joined from: for each part, the forms to try in order. Lint includes the format check. */
  parts: { test: string[][]; lint: string[][] };
  /** Installs the dependencies in a new worktree. It changes no virtual environment but the worktree's own. */
  setup: string | undefined;
  /** Makes output that the tests may read. */
  build: string | undefined;
  /** The files that say what these commands really run. */
  definedIn: string[];
  notes: string[];
}

export function findCommands(root: string): ProjectCommands {
  const files = new ProjectFiles(root);
  const [scripts, targets] = [node(files), make(files)];
  const languages = [python, go, rust, java, ruby, php].map((language) => language(files));
  const used = new Set<Found>();

  /** A Make target wins over a language's usual command. It yields only to a script that stands alone. */
  const partsOf = <Form>(
    formsOf: (found: Found) => Form[] | undefined,
    join: (parts: Form[][]) => Form[],
    isLast = false,
  ) => {
    const sources = [scripts, ...languages].filter((found) => formsOf(found)?.length);
    const usual = sources.map((found) => formsOf(found) ?? []);
    const target = formsOf(targets) ?? [];
    const makeWins = target.length > 0 && !(sources.length === 1 && sources[0] === scripts);
    for (const found of makeWins ? [targets] : sources) used.add(found);
    if (!makeWins) return usual;
    return [isLast ? [...join(usual), ...target] : [...target, ...join(usual)]];
  };

  // CMake often builds no more than another language's extension. Alone, it knows the tests better than a Makefile beside it.
  const isAlone = [scripts, ...languages].every(({ tests }) => !tests?.length);
  const ctest = isAlone ? cmake(files) : [];
  const usual = partsOf(({ tests }) => tests, wholeCommands, targets.installs);
  const tests = ctest.length > 0 ? [[...ctest, ...usual.flat()]] : usual;
  const checks = (kind: "lint" | "format"): string[][] => partsOf((found) => found[kind], firstForms);
  const chain = (kind: "setup" | "build"): string | undefined =>
    [scripts, ...languages].flatMap((found) => found[kind] ?? []).join(" && ") || undefined;
  return {
    tests: wholeCommands(tests),
    parts: {
      test: tests.map((forms) => [...new Set(forms.map(({ run }) => run))]),
      lint: [...checks("lint"), ...checks("format")],
    },
    setup: chain("setup"),
    build: chain("build"),
    definedIn: [...used].flatMap((found) => found.definedIn ?? []),
    notes: [scripts, targets].flatMap((found) => found.notes ?? []),
  };
}

function firstForms(parts: string[][]): string[] {
  return parts.length > 0 ? [parts.map(([first]) => first).join(" && ")] : [];
}

/** Each part's first form, and then each other form in its place. None leaves a part out: its tests would go unseen. */
function wholeCommands(parts: Candidate[][]): Candidate[] {
  const firsts = parts.flatMap((forms) => forms.slice(0, 1));
  const commands = parts.flatMap((forms, place) => forms.map((form) => joined(firsts.with(place, form))));
  return commands.filter(({ run }, index) => commands.findIndex((other) => other.run === run) === index);
}
