// What agents read: the skill, and the block in AGENTS.md.

import { readFileSync } from "node:fs";
import { packagePath } from "../../system/build.ts";
import { lineBreakOf } from "../file-text.ts";
import type { Edit } from "./edit.ts";
import { markedBlock } from "./marked-block.ts";

const OWNED = "<!-- tgp init replaces this file. Delete this line to keep your own edits. -->";

export function skill(folder: string): Edit {
  const source = (): string => readFileSync(packagePath("docs", "AGENT_SKILL.md"), "utf8");
  return {
    path: `${folder}/skills/tgp/SKILL.md`,
    reason: "the skill that teaches an agent tgp",
    add: (text) =>
      text === "" || text.includes(OWNED) ? `${source()}\n${OWNED}\n`.replace(/\r?\n/g, lineBreakOf(text)) : text,
    remove: (text) => (text.includes(OWNED) ? "" : text),
  };
}

export function agentsBlock(path: string, command: string): Edit {
  return markedBlock(path, "tells agents to work through tgp", [
    "",
    "## Changes go through tgp",
    "",
    "A change to this repository must pass the gates of a tgp run. Use the `tgp_*` MCP tools if you have them;",
    `otherwise use the \`${command}\` command, which has the same names.`,
    "",
    `- Before you edit a file, pick a workflow (\`${command} templates\`) and start it (\`${command} start <workflow>\`).`,
    `- To go on with an open run, or after losing context: \`${command} next\`.`,
    "- Do what the `instruction` in each reply says, and only the open task. Report it as its `report_with` shows.",
    "- Only a person approves, retries or aborts. Never skip git hooks or write to `refs/tgp`.",
    "",
  ]);
}

export function claudeImport(): Edit {
  const isCovered = (text: string): boolean => /(^|\s)@(\.\/)?AGENTS\.md\b/.test(text);
  return markedBlock("CLAUDE.md", "imports AGENTS.md", ["", "@AGENTS.md", ""], isCovered);
}
