// From an agent's last message to what it means by it.
import { isRecord } from "../workflow/parse/yaml.ts";

export type AgentReply =
  | { kind: "cannot" | "skip"; why: string }
  /** `report` is the text of a report file, which may be malformed. */
  | { kind: "report"; result: string; report?: string };

// "result" alone is too common in the examples that a message quotes.
const REPORT_KEYS = ["cannot", "skip", "outputs", "artifacts", "changed_files", "approved", "blocking", "findings"];
const OPENS_WITH_KEY = new RegExp(`^\\s*\\{\\s*["']?(result|${REPORT_KEYS.join("|")})["']?\\s*:`);

export function readReply(message: string): AgentReply {
  const lines = message.replace(/^\uFEFF/, "").split(/\r?\n/);
  const last = lines.findLastIndex((line) => line.trim() !== "");
  const bare = { body: lines.join("\n"), from: 0, to: last };
  const block = [bare, ...fencedBlocks(lines)].findLast(({ body, to }) => isReport(body, to >= last));
  if (!block) return { kind: "report", result: bare.body.trim() };

  const result = [...lines.slice(0, block.from), ...lines.slice(block.to + 1)].join("\n").trim();
  const fields = parsed(block.body);
  if (!fields) return { kind: "report", result, report: block.body };
  const { cannot, skip, result: own, ...rest } = fields;
  const why = (value: unknown): string => [typeof value === "string" ? value : "", result].join("\n\n").trim();
  if (cannot || skip) return { kind: cannot ? "cannot" : "skip", why: why(cannot || skip) || "It gave no reason." };
  return {
    kind: "report",
    result: why(own),
    report: "cannot" in fields || "skip" in fields ? JSON.stringify(rest) : block.body,
  };
}

/** Broken JSON counts as a malformed report only at the end of the message. Elsewhere it is taken for an example. */
function isReport(body: string, endsMessage: boolean): boolean {
  const fields = parsed(body);
  if (!fields) return endsMessage && OPENS_WITH_KEY.test(body);
  const keys = Object.keys(fields);
  const isOnlyResult = endsMessage && keys.length === 1 && typeof fields.result === "string";
  // A number under one of these names is a count, as in a test runner's summary.
  const known = keys.filter((key) => REPORT_KEYS.includes(key) && typeof fields[key] !== "number");
  const isAllKnown = keys.every((key) => key === "result" || known.includes(key));
  return isOnlyResult || (known.length > 0 && (endsMessage || isAllKnown));
}

function parsed(body: string): Record<string, unknown> | undefined {
  try {
    const value: unknown = JSON.parse(body);
    return isRecord(value) ? value : undefined;
  } catch {
    return undefined;
  }
}

/** The blocks that are marked as JSON or not at all, with the numbers of their first and last lines. */
function fencedBlocks(lines: string[]): { body: string; from: number; to: number }[] {
  const blocks = [];
  for (let from = 0; from < lines.length; from++) {
    const [, fence, language = ""] = /^(`{3,}|~{3,})([^`]*)$/.exec(lines[from]?.trim() ?? "") ?? [];
    if (!fence) continue;
    let to = from + 1;
    while (to < lines.length && !lines[to]?.trim().startsWith(fence)) to++;
    if (/^(json)?$/i.test(language.trim())) blocks.push({ body: lines.slice(from + 1, to).join("\n"), from, to });
    from = to;
  }
  return blocks;
}
