/** A command that may be the right one. */
export interface Candidate {
  run: string;
  /** Where it came from, to follow "from" in a sentence. */
  from: string;
}

/** What one build tool or language offers. */
export interface Found {
  /** The likeliest first. */
  tests?: Candidate[];
  /** The tests may first install packages or replace an environment, so any other command comes before them. */
  installs?: boolean;
  /** A linter, and plainer forms to try if it fails. */
  lint?: string[];
  /** Checks the formatting, and changes nothing. */
  format?: string[];
  /** Installs the dependencies in a new worktree. */
  setup?: string;
  /** Makes output that the tests may read, and that the test command may not make itself. */
  build?: string;
  definedIn?: string;
  notes?: string[];
}

/** Of the `commands` that are set, candidates with one origin. */
export function candidates(from: string, ...commands: (string | false | undefined)[]): Candidate[] {
  return commands.flatMap((run) => (run ? [{ run, from }] : []));
}

/** One command that runs each of these in turn. */
export function joined(parts: Candidate[]): Candidate {
  return { run: parts.map(({ run }) => run).join(" && "), from: parts.map(({ from }) => from).join(" and ") };
}
