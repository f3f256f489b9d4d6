import { go } from "./go.ts";
import { java } from "./java.ts";
import { javascript } from "./javascript.ts";
import type { Language } from "./language.ts";
import { others } from "./others.ts";
import { python } from "./python.ts";
import { rust } from "./rust.ts";

type Message = "missingModule" | "missingPackage" | "missingName" | "compileError" | "notInstalled";

const LANGUAGES: readonly Language[] = [javascript, python, go, rust, java, others];

export function languageOf(path: string): Language | undefined {
  return LANGUAGES.find(({ sources }) => sources.test(path));
}

export function isSource(path: string): boolean {
  return languageOf(path) !== undefined;
}

/** Whether the message says this in any language. */
export function says(what: Message, text: string): boolean {
  return LANGUAGES.some((language) => language[what]?.test(text));
}

/** The places that a message blames, as it spells them. */
export function placesIn(message: string): { file: string; line?: number }[] {
  return LANGUAGES.flatMap(({ blames = [] }) => blames)
    .flatMap((pattern) => [...message.matchAll(pattern)])
    .map(([, file = "", line]) => ({ file, line: line ? Number(line) : undefined }));
}
