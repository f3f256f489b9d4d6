// The entries that tgp keeps in agents' JSON settings.
import { isDeepStrictEqual } from "node:util";
import { getNodeValue, type Node } from "jsonc-parser";
import type { FileEdit } from "./edit.ts";
import { type Json, type JsonPath, JsonText } from "./json-text.ts";

export interface JsonEntry {
  add: (json: JsonText) => void;
  remove: (json: JsonText) => void;
}

const OUR_HOOK = /\bhooks run agent-(start|stop|tool)\b/;

export function jsonEdit(path: string, reason: string, entries: JsonEntry[]): FileEdit {
  const through = (order: JsonEntry[], step: keyof JsonEntry) => (text: string, indent?: string) => {
    const json = new JsonText(path, text, indent);
    for (const entry of order) entry[step](json);
    return json.text;
  };
  return { path, reason, add: through(entries, "add"), remove: through(entries.toReversed(), "remove") };
}

/** A server named tgp that is there already is the user's to keep, as is one that they have changed. */
export function server(section: string, value: Json, everyForm: Json[]): JsonEntry {
  const path = [section, "tgp"];
  return {
    add: (json) => json.at(path) ?? json.put(path, value),
    remove: (json) => everyForm.some((form) => holds(json, path, form)) && json.drop(path),
  };
}

/** `value` is a command's entry, or a group with one under `hooks`. */
export function hook(event: string, value: Json): JsonEntry {
  const path = ["hooks", event];
  return {
    add: (json) => ourHook(json, path) ?? json.append(path, value),
    remove(json) {
      for (let found = ourHook(json, path); found; found = ourHook(json, path)) json.drop(found);
    },
  };
}

/** The entry that runs tgp, or its whole group if the user has added nothing to that. */
function ourHook(json: JsonText, path: JsonPath): JsonPath | undefined {
  const list = json.at(path);
  for (const [index, node] of (list?.type === "array" ? (list.children ?? []) : []).entries()) {
    const { command, hooks } = plain(node) ?? {};
    if (OUR_HOOK.test(command)) return [...path, index];
    const inner = ourHook(json, [...path, index, "hooks"]);
    if (inner) return hooks.length === 1 ? [...path, index] : inner;
  }
  return undefined;
}

/** Replaces each of these strings, wherever it is under `path`. */
export function renewed(path: JsonPath, replacements: ReadonlyMap<string, string>): JsonEntry {
  const nodesUnder = (node: Node | undefined): Node[] =>
    node ? [node, ...(node.children ?? []).flatMap(nodesUnder)] : [];
  return {
    add(json) {
      // From the end, so that the earlier nodes keep their places.
      for (const node of nodesUnder(json.at(path)).reverse()) {
        const value = replacements.get(node.value);
        if (value !== undefined && value !== node.value) json.replace(node, value);
      }
    },
    remove() {},
  };
}

/** A key that the file must have for its other entries to count. It goes when it is all that is left. */
export function header(key: string, value: Json): JsonEntry {
  return {
    add: (json) => json.at([key]) ?? json.put([key], value),
    remove: (json) => holds(json, [], { [key]: value }) && json.drop([key]),
  };
}

/** A name in a setting that takes one name or a list. Setting it replaces `defaults`, so they are listed too. */
export function listedName(path: string[], name: string, defaults: string[]): JsonEntry {
  return {
    add(json) {
      const node = json.at(path);
      if (!node) json.put(path, [name, ...defaults]);
      else if ([plain(node)].flat().includes(name)) return;
      else if (node.type === "string") json.replace(node, [node.value, name]);
      else json.append(path, name);
    },
    remove: (json) => holds(json, path, [name, ...defaults]) && json.drop(path),
  };
}

function holds(json: JsonText, path: JsonPath, value: Json): boolean {
  const node = json.at(path);
  return node !== undefined && isDeepStrictEqual(plain(node), value);
}

/** jsonc-parser makes objects with no prototype, which equal no literal. */
function plain(node: Node): ReturnType<typeof getNodeValue> {
  return structuredClone(getNodeValue(node));
}
