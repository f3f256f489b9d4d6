// No layout suits every config, and a format check that fails on tgp's files would fail every lint gate.

import { ProjectFiles } from "../../detect/project-files.ts";
import type { Location } from "../../git/repository.ts";
import { biomeOff, usesBiome } from "../agents/biome.ts";
import type { Edit } from "../agents/edit.ts";
import { planEdit } from "../agents/plan-edit.ts";
import { lineBreakOf } from "../file-text.ts";
import { joinPlans, type Plan } from "../plan.ts";

const prettierIgnore: Edit = {
  path: ".prettierignore",
  reason: "keeps tgp's files out of your format check",
  add(text) {
    if (text.includes(".tgp")) return text;
    const lines = ["/.tgp/", "**/skills/tgp/", "/.github/workflows/tgp*.yml"];
    // Where the last line had no line break, the new last one has none either, so that undoing can tell.
    return text + (/(^|\n)$/.test(text) ? [...lines, ""] : ["", ...lines]).join(lineBreakOf(text));
  },
  remove(text) {
    const lines = String.raw`/\.tgp/\r?\n\*\*/skills/tgp/(?:\r?\n/\.github/workflows/tgp\*\.yml)?`;
    return text.replace(new RegExp(String.raw`(?<=^|\n)${lines}\r?\n|\r?\n${lines}$`), "");
  },
};

export function planFormatters(repo: Location, { undo = false } = {}): Plan {
  const files = new ProjectFiles(repo.root);
  const usesPrettier =
    files.text("package.json").includes("prettier") || files.names(/^(\.prettierrc|prettier\.config\.)/).length > 0;
  const edits = [
    ...(undo || usesPrettier ? [prettierIgnore] : []),
    ...(!undo && usesBiome(repo.root) ? [biomeOff(".tgp")] : []),
  ];
  return joinPlans(...edits.map((edit) => planEdit(repo, edit, { undo })));
}
