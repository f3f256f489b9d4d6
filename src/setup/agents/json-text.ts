// Adds and removes members of a JSON file that may have comments, leaving every other byte as it is.
// jsonc-parser's own `modify` formats the lines that it touches, and moves or drops the comments beside them.

import { findNodeAtLocation, type Node, type ParseError, parseTree, printParseErrorCode } from "jsonc-parser";
import { lineBreakOf } from "../file-changes.ts";
import { unusable } from "./edit.ts";

export type Json = string | number | boolean | null | Json[] | { [key: string]: Json };
export type JsonPath = (string | number)[];

const TRIVIA = /^(?:\s|\/\/.*|\/\*[\s\S]*?\*\/)*/;

export class JsonText {
  private parsed: { text: string; root: Node | undefined } | undefined;

  constructor(
    private readonly file: string,
    public text: string,
    /** For a text that has no indentation yet. */
    private readonly indent = "  ",
  ) {}

  at(path: JsonPath): Node | undefined {
    if (this.parsed?.text !== this.text) this.parsed = { text: this.text, root: this.parse() };
    return this.parsed.root && findNodeAtLocation(this.parsed.root, path);
  }

  private parse(): Node | undefined {
    const errors: ParseError[] = [];
    const root = parseTree(this.text.replace(/^\uFEFF/, " "), errors, {
      allowTrailingComma: true,
      allowEmptyContent: true,
    });
    const [fault] = errors;
    if (!fault) return root;
    const line = this.text.slice(0, fault.offset).split("\n").length;
    throw unusable(this.file, `line ${line} is not valid JSON (${printParseErrorCode(fault.error)})`);
  }

  /** Adds a key that the object lacks, and the objects that lead to it. */
  put(path: string[], value: Json): void {
    if (!this.at([])) {
      this.text += `${/[^\n\uFEFF]$/.test(this.text) ? lineBreakOf(this.text) : ""}{}${lineBreakOf(this.text)}`;
    }
    const [parent, key = ""] = [path.slice(0, -1), path.at(-1)];
    if (this.at(parent)) this.insert(this.container(parent, "object"), value, `${JSON.stringify(key)}: `);
    else this.put(parent, { [key]: value });
  }

  append(path: string[], value: Json): void {
    if (this.at(path)) this.insert(this.container(path, "array"), value, "");
    else this.put(path, [value]);
  }

  replace(node: Node, value: Json): void {
    this.splice(node.offset, node.offset + node.length, this.printed(value, this.indentAt(node.offset)));
  }

  /** Removes a member, and each container that this leaves with nothing, not even a comment. */
  drop(path: JsonPath): void {
    const value = this.at(path);
    const member = value?.parent?.type === "property" ? value.parent : value;
    if (!member) return;
    const end = member.offset + member.length;
    if (path.length === 0) {
      if ((this.text.slice(0, member.offset) + this.text.slice(end)).trim() === "") this.text = "";
      return;
    }
    const siblings = member.parent?.children ?? [];
    const previous = siblings[siblings.indexOf(member) - 1];
    const own = this.commaAfter(member);
    const comma = own ?? (previous && this.commaAfter(previous));
    if (own !== undefined) this.splice(own, own + 1, "");
    // A line comment before the member needs its line break, unless another one follows.
    const gap = /^,?[ \t]*\r?\n/.test(this.text.slice(end))
      ? this.spaceBefore(member.offset)
      : this.blankBefore(member.offset);
    this.splice(gap, end, "");
    if (own === undefined && comma !== undefined) this.splice(comma, comma + 1, "");

    const parent = this.at(path.slice(0, -1));
    if (parent && this.text.slice(parent.offset + 1, parent.offset + parent.length - 1).trim() === "") {
      this.drop(path.slice(0, -1));
    }
  }

  private container(path: JsonPath, type: "object" | "array"): Node {
    const node = this.at(path);
    if (node?.type === type) return node;
    throw unusable(this.file, `${path.length > 0 ? path.join(".") : "its content"} is not an ${type}`);
  }

  private insert(container: Node, value: Json, label: string): void {
    const close = container.offset + container.length - 1;
    const last = container.children?.at(-1);
    const point = this.spaceBefore(close);
    const eol = lineBreakOf(this.text);
    const trailing = last && this.commaAfter(last) !== undefined ? "," : "";
    const closesOnOwnLine = this.text.slice(point, close).includes("\n");
    if (last && !closesOnOwnLine) this.splice(point, point, ` ${label}${JSON.stringify(value)}${trailing}`);
    else {
      const outer = this.indentAt(container.offset);
      const lined = last && this.text.slice(container.offset, last.offset).includes("\n");
      const indent = lined ? this.indentAt(last.offset) : outer + this.unit();
      const tail = closesOnOwnLine ? "" : `${eol}${outer}`;
      this.splice(point, point, `${eol}${indent}${label}${this.printed(value, indent)}${trailing}${tail}`);
    }
    if (last && !trailing) this.splice(last.offset + last.length, last.offset + last.length, ",");
  }

  /** A list of strings stays on one line, as the common formatters would put it. */
  private printed(value: Json, indent: string): string {
    return JSON.stringify(value, null, this.unit())
      .replace(/\[\n\s*((?:".*",?\n\s*)+)\]/g, (_, items: string) => `[${items.trim().replace(/\n\s*/g, " ")}]`)
      .replaceAll("\n", lineBreakOf(this.text) + indent);
  }

  private unit(): string {
    return /^[ \t]+(?=")/m.exec(this.text)?.[0] ?? this.indent;
  }

  private indentAt(offset: number): string {
    return /^[ \t]*/.exec(this.text.slice(this.text.lastIndexOf("\n", offset) + 1))?.[0] ?? "";
  }

  private commaAfter({ offset, length }: Node): number | undefined {
    const next = offset + length + (TRIVIA.exec(this.text.slice(offset + length))?.[0].length ?? 0);
    return this.text[next] === "," ? next : undefined;
  }

  private spaceBefore(offset: number): number {
    return this.text.slice(0, offset).trimEnd().length;
  }

  private blankBefore(offset: number): number {
    return this.text.slice(0, offset).replace(/[ \t]+$/, "").length;
  }

  private splice(start: number, end: number, content: string): void {
    this.text = this.text.slice(0, start) + content + this.text.slice(end);
  }
}
