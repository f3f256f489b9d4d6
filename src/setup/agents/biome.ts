// No layout of YAML suits every Biome config, and by default Biome takes a skill's front matter for a heading.
import { ProjectFiles } from "../../detect/project-files.ts";
import type { Edit } from "./edit.ts";

export const BIOME_CONFIG = /^\.?biome\.jsonc?$/;
/** The first line of a YAML file in a folder that is not tgp's alone. */
export const BIOME_IGNORE = "# biome-ignore-all format: tgp init wrote this file\n";
const OFF = '// tgp init wrote the files here.\n{ "root": false, "formatter": { "enabled": false } }\n';

/** Biome 1 formats neither, and knows no nested config. */
export function usesBiome(root: string): boolean {
  const files = new ProjectFiles(root);
  const [config] = files.names(BIOME_CONFIG);
  const isFirstVersion = /schemas\/1\.|"@biomejs\/biome": *"\D?1\./;
  return config !== undefined && !isFirstVersion.test(files.text(config) + files.text("package.json"));
}

export function biomeOff(folder: string): Edit {
  return {
    path: `${folder}/biome.jsonc`,
    reason: "keeps tgp's files out of your format check",
    add: (text) => text || OFF,
    remove: (text) => (text.replaceAll("\r", "") === OFF ? "" : text),
  };
}
