// Text from a stranger, less what a person who reads it on the forge does not see.
import { stripVTControlCharacters } from "node:util";
import type { Nodes } from "mdast";

export type Parse = (markdown: string) => Nodes;

// A joiner or an emoji's selector stays where a script needs it, which is never after an ASCII character or another.
const INVISIBLE =
  /(?<![^\p{ASCII}\p{Cf}\p{Default_Ignorable_Code_Point}])(?:\u200c|\u200d|\ufe0f)|(?![\t\n]|\u200c|\u200d|\ufe0f)[\p{Cc}\p{Cf}\p{Default_Ignorable_Code_Point}]/gu;
const ENTITY = /&#(x[\da-f]{1,6}|\d{1,7});/gi;
const UNSHOWN_HTML = /<!--[\s\S]*?(-->|$)|<\?[\s\S]*?(\?>|$)|<![^>]*>?/g;
const TAG = /<(\/?[a-z][\w-]*)(?:"[^"]*"|'[^']*'|[^"'<>])*>/gi;

export async function markdownParser(): Promise<Parse> {
  return (await import("mdast-util-from-markdown")).fromMarkdown;
}

export function visibleCharacters(text: string): string {
  return stripVTControlCharacters(text).replace(/\r\n?/g, "\n").replace(INVISIBLE, "");
}

/** Code is shown as it is written, so a comment in a code block stays. */
export function visibleMarkdown(markdown: string, parse: Parse): string {
  const text = markdown.replace(/\r\n?/g, "\n");
  const root = parse(text);
  const used = new Set<string>();
  const noteUses = (node: Nodes): void => {
    if (node.type === "linkReference") used.add(node.identifier);
    if ("children" in node) node.children.forEach(noteUses);
  };
  noteUses(root);

  const shown = (node: Nodes): string => {
    const [start, end] = [node.position?.start.offset ?? 0, node.position?.end.offset ?? 0];
    const source = text.slice(start, end);
    switch (node.type) {
      case "html":
        return withoutEntities(source.replace(UNSHOWN_HTML, "").replace(TAG, "<$1>"));
      case "definition":
        return used.delete(node.identifier) ? `[${node.label}]: ${address(node.url)}` : "";
      case "image":
        return `![](${address(node.url)})`;
      case "imageReference":
        return "(an image)";
      case "link":
        return source.startsWith("<") ? source : `[${node.children.map(shown).join("")}](${address(node.url)})`;
      case "code":
        return source.replace(/^((?:`{3,}|~{3,}) *[\w+#-]{0,20}).*/, "$1");
      case "text":
        return withoutEntities(source);
    }
    let [result, at] = ["", start];
    for (const child of "children" in node ? node.children : []) {
      result += text.slice(at, child.position?.start.offset) + shown(child);
      at = child.position?.end.offset ?? at;
    }
    return result + text.slice(at, end);
  };
  return visibleCharacters(shown(root)).trim();
}

function address(url: string): string {
  return /^https?:\/\/\S+$/i.test(url) ? url : "";
}

function withoutEntities(text: string): string {
  return text.replace(ENTITY, (entity, digits: string) => {
    const code = Number(`0${digits}`);
    return code <= 0x10ffff && visibleCharacters(String.fromCodePoint(code)) === "" ? "" : entity;
  });
}

/** A block that nothing in the text can close. */
export function fenced(text: string): string {
  const longest = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = "`".repeat(longest + 1);
  return `${fence}text\n${text}\n${fence}`;
}
