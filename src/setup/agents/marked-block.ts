// Lines of tgp's own at the end of a Markdown or TOML file, between two comments.
import { lineBreakOf } from "../file-changes.ts";
import { type FileEdit, unusable } from "./edit.ts";

interface Options {
  /** Whether the user's own text already does the block's job. */
  isCovered?: (text: string) => boolean;
  /** Lines that tgp may have put there, besides today's. */
  formerLines?: string[];
}

/** What the user adds between the comments is never lost: prose moves below the block, and an edited table stays whole. */
export function markedBlock(
  path: string,
  reason: string,
  lines: string[],
  { isCovered, formerLines = [] }: Options = {},
): FileEdit {
  const isToml = path.endsWith(".toml");
  const comment = (text: string): string => (isToml ? `# ${text}` : `<!-- ${text} -->`);
  const [begin, end] = [comment("tgp:begin"), comment("tgp:end")];
  const block = (text: string): string => [begin, ...lines, end].join(lineBreakOf(text));

  /** `theirs` is what the user has added to the block. */
  function split(text: string): { before: string; theirs: string; after: string } | undefined {
    const [start, stop] = [begin, end].map((mark) => text.search(new RegExp(`(?<=^\uFEFF?)${mark}[ \t]*$`, "m")));
    if (start === -1 && stop === -1) return undefined;
    if (start === undefined || stop === undefined || start < 0 || stop < start) {
      throw unusable(path, `it needs both ${begin} and ${end}, in that order, or neither`);
    }
    const inside = text.slice(start + begin.length, stop).split(/\r?\n/);
    // A formatter may have wrapped the lines of prose anew.
    const ours = [...lines, ...formerLines].map(bare);
    const isOurs = (line: string): boolean => (isToml ? ours.includes(bare(line)) : ours.join("").includes(bare(line)));
    const theirs = inside.filter((line) => bare(line) === "" || !isOurs(line)).join(lineBreakOf(text));
    return { before: text.slice(0, start), theirs: theirs.trim(), after: text.slice(stop + end.length) };
  }

  return {
    path,
    reason,
    mark: begin,
    add(text) {
      const parts = split(text);
      const eol = lineBreakOf(text);
      if (parts?.theirs && isToml) return text;
      if (parts) return parts.before + block(text) + (parts.theirs && eol + eol + parts.theirs) + parts.after;
      if (isCovered?.(text)) return text;
      if (text === "") return `${block(text)}${eol}`;
      return text.endsWith("\n") ? `${text}${eol}${block(text)}${eol}` : `${text}${eol}${eol}${block(text)}`;
    },
    remove(text) {
      const parts = split(text);
      if (!parts || (parts.theirs && isToml)) return text;
      const { before, theirs, after } = parts;
      if (theirs) return before + theirs + after;
      if (after === "") return before.replace(/(\r?\n){1,2}$/, "");
      return before.replace(/(?<=\n)\r?\n$/, "") + after.replace(/^\r?\n/, "");
    },
  };
}

function bare(line: string): string {
  return line.replace(/^\s*[*+-] |\s/g, "");
}
