// The sh that gets installed, and the marked block by which it is found again in a file that others also edit.
import { readFileSync } from "node:fs";
import { packagePath } from "../../system/build.ts";
import type { FileChange } from "../file-changes.ts";

export const HOOKS = {
  "pre-commit": "refuses a commit over failing gates",
  "prepare-commit-msg": "names the run in a commit message",
  "commit-msg": "lets an empty message still call a commit off",
  "pre-push": "verifies a push, and sends its runs along",
} as const;

export type HookName = keyof typeof HOOKS;
export const HOOK_NAMES: readonly HookName[] = ["pre-commit", "prepare-commit-msg", "commit-msg", "pre-push"];
// On Windows, pre-commit reads this line itself, and finds no /bin/sh.
export const SHEBANG = "#!/usr/bin/env sh\n";
export const REMOVED = "tgp's hook, taken out";

const BEGIN = "# tgp: begin (managed by `tgp hooks install` and `tgp hooks uninstall`)\n";
const BLOCK = /^# tgp: begin\b[\s\S]*?^# tgp: end\r?\n/m;

export function shims(...names: ("tgp" | "beside" | "forward")[]): string {
  const source = (name: string): string => readFileSync(packagePath("hooks", `${name}.sh`), "latin1");
  return names.map((name) => source(name).replace(/^# shellcheck .*\n/, "")).join("\n");
}

/** A script that tgp made, with today's first line. */
export function withShebang(text: string): string {
  return text.replace(/^#!\/bin\/sh\n(?=# tgp: begin\b)/, SHEBANG);
}

/** Whether nothing but tgp's own lines are in a script. */
export function isOnlyOurs(text: string): boolean {
  return withoutBlock(withShebang(text)) === SHEBANG;
}

export function hasBlock(text: string | undefined): boolean {
  return BLOCK.test(text ?? "");
}

/** A new block goes first, since the rest of a script may end in `exit` or `exec`. */
export function withBlock(text: string, body: string): string {
  const block = `${BEGIN}${body}# tgp: end\n`;
  const [found] = BLOCK.exec(text) ?? [];
  if (found) return found.replaceAll("\r\n", "\n") === block ? text : text.replace(BLOCK, () => block);
  return text.replace(/^(#!.*\n)?/, (shebang) => shebang + block);
}

export function withoutBlock(text: string): string {
  return text.replace(BLOCK, "");
}

export const RUNNER = ".tgp/hooks/run.sh";

const DROP_UNFILLED = `# Lefthook leaves a placeholder where git gave no argument.
for tgp_word do
  shift
  case $tgp_word in '{'[123]'}') ;; *) set -- "$@" "$tgp_word" ;; esac
done`;

/** The script that a hook manager's committed files call. It holds no path of this machine. */
export function runnerFiles(): FileChange[] {
  return [
    {
      path: RUNNER,
      content: withBlock(SHEBANG, `${shims("tgp")}\n${DROP_UNFILLED}\ntgp_hook "$@"\n`),
      reason: "what your hook manager calls",
    },
    { path: ".tgp/hooks/.gitattributes", content: "* text eol=lf\n", reason: "sh cannot read Windows line ends" },
  ];
}
