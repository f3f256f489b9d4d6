import { readSettings } from "../system/settings.ts";
import type { Context } from "./context.ts";

/** Where a person watches this run. It never holds the token. */
export function canvasUrl(context: Context, runId: string): string {
  const { publicUrl, port, problem } = readSettings(context.env);
  if (problem) context.warnings.push(problem);
  return `${publicUrl ?? `http://localhost:${port}`}/r/${runId}`;
}
