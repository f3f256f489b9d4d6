import type * as z from "zod/mini";
import { DEFAULT_TEST_FILES } from "../run/test-files.ts";
import type { Owners } from "../run/workflow.ts";
import type { GateSet } from "./gate-sets.ts";
import type { writtenConfig } from "./parse/config.ts";

export const CONFIG_PATH = ".tgp/config.yaml";
export const SIGNERS_PATH = ".tgp/allowed_signers";
export const WORKFLOWS_PATH = ".tgp/workflows";

export const BUILT_IN_AGENTS = ["claude", "codex", "gemini"] as const;

/** Which changes must have passed a run. */
export interface Rule {
  paths: string[];
  /** Undefined: any workflow that the project trusts. */
  workflows?: string[];
  /** The sets of gates that any run which changes these paths must also pass. */
  gates?: string[];
  branches: string[];
  /** With `paths`, the author is exempt on those alone, protected or not. */
  except_authors: (string | { author: string; paths: string[] })[];
}

type Written = z.infer<typeof writtenConfig>;
type Defaulted = "commands" | "test_files" | "ask_when" | "approvals" | "hooks" | "sync" | "transport" | "share_logs";

/** The config as it was written, with the defaults filled in. docs/config.md says what each key means. */
export interface ProjectConfig
  extends Omit<Written, Defaulted | "gates" | "require" | "protect">,
    Required<Pick<Written, Defaulted>> {
  gates?: Record<string, GateSet>;
  require: Rule[];
  /** Includes the paths that have owners. */
  protect: string[];
  owners?: Owners[];
}

export const DEFAULT_RULE: Rule = { paths: ["**"], branches: ["**"], except_authors: [] };

export const DEFAULT_CONFIG: ProjectConfig = {
  commands: {},
  require: [DEFAULT_RULE],
  protect: [".tgp/**", ".github/workflows/**"],
  ask_when: ["new_behaviour", "untested", "unreadable"],
  test_files: DEFAULT_TEST_FILES,
  approvals: "recorded",
  hooks: "enforce",
  sync: "manual",
  transport: "refs",
  share_logs: false,
};
