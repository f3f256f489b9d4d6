import { DEFAULT_TEST_FILES } from "../run/test-files.ts";
import type { AskWhen, Owners } from "../run/workflow.ts";
import type { AgentConfig } from "./agent-config.ts";
import type { GateSet } from "./gate-sets.ts";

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

export interface ProjectConfig {
  commands: Record<string, string | null>;
  gates?: Record<string, GateSet>;
  require: Rule[];
  /** Includes the paths that have owners. */
  protect: string[];
  owners?: Owners[];
  test_files: string[];
  /** The JUnit reports that the test command writes. */
  junit?: string[];
  /** Undefined: origin's HEAD, else main or master. */
  trunk?: string;
  /** What in a change needs a person, under a workflow that judges its change. */
  ask_when: AskWhen[];
  approvals: "recorded" | "signed";
  /** In a GitHub job, an approving review and signoff's gates cover what no run does. */
  forge_reviews?: boolean;
  /** Earlier workflows and configs of the trunk count only while this number is the same. */
  policy_version?: number;
  hooks: "enforce" | "warn";
  sync: "manual" | "auto";
  transport: "refs" | "branches";
  share_logs: boolean;
  /** The suite can run beside itself, so driven jobs need not take turns at the gates. */
  parallel_tests?: boolean;
  /** The agent that `tgp run` uses unless told otherwise. */
  agent?: string;
  agents?: Record<string, AgentConfig>;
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
