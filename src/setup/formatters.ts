// Keeps tgp's files out of the project's format check. If that failed on them, every lint gate would fail.
import { ProjectFiles } from "../detect/project-files.ts";
import type { Location } from "../git/repository.ts";
import { type FileEdit, planEdit } from "./agents/edit.ts";
import { joinPlans, lineBreakOf, type SetupPlan } from "./file-changes.ts";

const BIOME_CONFIG = /^\.?biome\.jsonc?$/;
/** The first line of a YAML file in a folder that is not tgp's alone. */
export const BIOME_IGNORE = "# biome-ignore-all format: tgp init wrote this file\n";
const PRETTIER_CONFIG = /^(\.prettierrc|prettier\.config\.)/;
const REASON = "keeps tgp's files out of your format check";
const OFF = '// tgp init wrote the files here.\n{ "root": false, "formatter": { "enabled": false } }\n';

/** Biome 1 does not count: it formats neither YAML nor Markdown, and reads no nested config. */
export function usesBiome(root: string): boolean {
  const files = new ProjectFiles(root);
  const [config] = files.names(BIOME_CONFIG);
  const isFirstVersion = /schemas\/1\.|"@biomejs\/biome": *"\D?1\./;
  return config !== undefined && !isFirstVersion.test(files.text(config) + files.text("package.json"));
}

/** No layout of YAML suits every Biome config, and by default Biome takes a skill's front matter for a heading. */
export function biomeOff(folder: string): FileEdit {
  return {
    path: `${folder}/biome.jsonc`,
    reason: REASON,
    add: (text) => text || OFF,
    remove: (text) => (text.replaceAll("\r", "") === OFF ? "" : text),
  };
}

const prettierIgnore: FileEdit = {
  path: ".prettierignore",
  reason: REASON,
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

export function planFormatters(repo: Location, { undo = false } = {}): SetupPlan {
  const files = new ProjectFiles(repo.root);
  const usesPrettier = files.text("package.json").includes("prettier") || files.names(PRETTIER_CONFIG).length > 0;
  const edits = [
    ...(undo || usesPrettier ? [prettierIgnore] : []),
    ...(!undo && usesBiome(repo.root) ? [biomeOff(".tgp")] : []),
  ];
  return joinPlans(...edits.map((edit) => planEdit(repo, edit, { undo })));
}

/** The indentation that the project's formatter wants in a new JSON file. */
export function jsonIndent(root: string): string {
  const files = new ProjectFiles(root);
  const textOf = (pattern: RegExp): string =>
    files
      .names(pattern)
      .map((name) => files.text(name))
      .join("\n");
  const [biome, manifest] = [textOf(BIOME_CONFIG), files.text("package.json")];
  const settings = biome || `${textOf(PRETTIER_CONFIG)}\n${manifest}`;
  const value = (key: string): string | undefined => new RegExp(`\\b(?:${key})\\W+(\\w+)`).exec(settings)?.[1];
  // The formatter has laid out these files too, by settings that may come from elsewhere.
  const seen = /^[ \t]+(?=")/m.exec(biome || manifest)?.[0];
  const style = value("indentStyle|useTabs");
  const hasTabs = style ? style === "tab" || style === "true" : seen ? seen === "\t" : biome !== "";
  const width = Number(value("indentWidth|tabWidth")) || seen?.replace("\t", "").length || 2;
  return hasTabs ? "\t" : " ".repeat(Math.min(width, 10));
}
