// Lines of tgp's own at the end of a Markdown or TOML file, between two comments.
import { lineBreakOf } from "../file-text.ts";
import { type Edit, unusable } from "./edit.ts";

/** `isCovered` says whether the user's own text already does the block's job. */
export function markedBlock(
  path: string,
  reason: string,
  lines: string[],
  isCovered: (text: string) => boolean = () => false,
): Edit {
  const comment = (text: string): string => (path.endsWith(".toml") ? `# ${text}` : `<!-- ${text} -->`);
  const [begin, end] = [comment("tgp:begin"), comment("tgp:end")];
  const block = (text: string): string => [begin, ...lines, end].join(lineBreakOf(text));

  function around(text: string): [string, string] | undefined {
    const [start, stop] = [begin, end].map((mark) => text.search(new RegExp(`(?<=^\uFEFF?)${mark}[ \t]*$`, "m")));
    if (start === -1 && stop === -1) return undefined;
    if (start === undefined || stop === undefined || start < 0 || stop < start) {
      throw unusable(path, `it needs both ${begin} and ${end}, in that order, or neither`);
    }
    return [text.slice(0, start), text.slice(stop + end.length)];
  }

  return {
    path,
    reason,
    add(text) {
      const parts = around(text);
      if (parts) return parts.join(block(text));
      if (isCovered(text)) return text;
      const eol = lineBreakOf(text);
      if (text === "") return `${block(text)}${eol}`;
      return text.endsWith("\n") ? `${text}${eol}${block(text)}${eol}` : `${text}${eol}${eol}${block(text)}`;
    },
    remove(text) {
      const [before, after] = around(text) ?? [];
      if (before === undefined || after === undefined) return text;
      if (after === "") return before.replace(/(\r?\n){1,2}$/, "");
      return before.replace(/(?<=\n)\r?\n$/, "") + after.replace(/^\r?\n/, "");
    },
  };
}
