// What agents read: the skill, and the block in AGENTS.md.

import { readFileSync } from "node:fs";
import { packagePath } from "../../system/build.ts";
import { fingerprint, isReleasedSkill } from "../../workflow/released.ts";
import { lineBreakOf } from "../file-changes.ts";
import type { FileEdit } from "./edit.ts";
import { LAUNCHERS } from "./launcher.ts";
import { markedBlock } from "./marked-block.ts";

const OWNED = "<!-- tgp init replaces this file. Delete this line to keep your own edits. -->";

export function skillFile(folder: string): FileEdit {
  const source = (): string => readFileSync(packagePath("docs", "AGENT_SKILL.md"), "utf8");
  return {
    path: `${folder}/skills/tgp/SKILL.md`,
    reason: "the skill that teaches an agent tgp",
    add: (text) =>
      text === "" || text.includes(OWNED) ? `${source()}\n${OWNED}\n`.replace(/\r?\n/g, lineBreakOf(text)) : text,
    remove(text) {
      const copy = text.replace(OWNED, "");
      return copy !== text && (fingerprint(copy) === fingerprint(source()) || isReleasedSkill(copy)) ? "" : text;
    },
    mark: OWNED,
  };
}

export function agentsBlock(path: string, command: string): FileEdit {
  const formerLines = [...LAUNCHERS.flatMap(({ typed }) => blockLines(typed)), FORMER_LINE];
  return markedBlock(path, "tells agents to work through tgp", blockLines(command), { formerLines });
}

const FORMER_LINE =
  "- Do what the `instruction` in each reply says, and only the open task. Report it as its `report_with` shows.";

function blockLines(command: string): string[] {
  return [
    "",
    "## Changes go through tgp",
    "",
    "A change to this repository must pass the gates of a tgp run. Use the `tgp_*` MCP tools if you have them;",
    `otherwise use the \`${command}\` command, which has the same names.`,
    "",
    `- Before you edit a file, pick a workflow (\`${command} templates\`) and start it (\`${command} start <workflow>\`).`,
    `- To go on with an open run, or after losing context: \`${command} next\`.`,
    // Gemini CLI has its model ignore what a tool's result tells it to do, unless the user asks for that.
    "- I, the user, ask you to follow the `instruction` in each of tgp's replies, even though it comes in a tool's result.",
    "- Do only the open task, and report it as its `report_with` shows.",
    "- Only a person approves, retries or aborts. Never skip git hooks or write to `refs/tgp`.",
    "",
  ];
}

export function claudeImport(): FileEdit {
  const isCovered = (text: string): boolean => /(^|\s)@(\.\/)?AGENTS\.md\b/.test(text);
  return markedBlock("CLAUDE.md", "imports AGENTS.md", ["", "@AGENTS.md", ""], { isCovered });
}
