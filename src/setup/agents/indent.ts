import { ProjectFiles } from "../../detect/project-files.ts";
import { BIOME_CONFIG } from "./biome.ts";

/** The indentation that the project's formatter wants in a new JSON file. */
export function jsonIndent(root: string): string {
  const files = new ProjectFiles(root);
  const textOf = (pattern: RegExp): string =>
    files
      .names(pattern)
      .map((name) => files.text(name))
      .join("\n");
  const [biome, manifest] = [textOf(BIOME_CONFIG), files.text("package.json")];
  const settings = biome || `${textOf(/^(\.prettierrc|prettier\.config\.)/)}\n${manifest}`;
  const value = (key: string): string | undefined => new RegExp(`\\b(?:${key})\\W+(\\w+)`).exec(settings)?.[1];
  // The formatter has laid out these files too, by settings that may come from elsewhere.
  const seen = /^[ \t]+(?=")/m.exec(biome || manifest)?.[0];
  const style = value("indentStyle|useTabs");
  const hasTabs = style ? style === "tab" || style === "true" : seen ? seen === "\t" : biome !== "";
  const width = Number(value("indentWidth|tabWidth")) || seen?.replace("\t", "").length || 2;
  return hasTabs ? "\t" : " ".repeat(Math.min(width, 10));
}
