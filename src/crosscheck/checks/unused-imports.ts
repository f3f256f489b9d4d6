// A test file that imports something new fails on the old code, whether or not any test uses it.

const MISSING_NAME =
  /does not provide an export named '(\w+)'|Named export '(\w+)' not found|cannot import name '(\w+)'|unresolved import `[\w:]*?(\w+)`/;
const MISSING_MODULE =
  /(?:Cannot find (?:module|package)|No module named) '([^']+)'|Failed to (?:load url|resolve import) "?([^\s"]+)/;
const IMPORT =
  /^[ \t]*(?:import\s[^;'"]*?\bfrom\s*['"].*?['"]|(?:const|let|var)\s[^=;]*=\s*(?:await import|require)\(.*?\)|from \S+ import (?:\([^)]*\)|.*)|(?:import|require)\b.*?(?:;|$)|use [^;]*;)/gm;
const KEYWORDS = new Set(["import", "from", "as", "const", "let", "var", "require", "await", "type", "use"]);

/** Whether `message` names an import of `text` whose names the rest of it never mentions. */
export function failsByUnusedImport(text: string, message: string): boolean {
  const name = MISSING_NAME.exec(message)?.slice(1).find(Boolean);
  const path = MISSING_MODULE.exec(message)?.slice(1).find(Boolean);
  const missing = name ?? path?.replace(/\.[cm]?[jt]sx?$/, "").replace(/^.*[\\/.]/, "");
  const statements = (text.match(IMPORT) ?? []).filter(
    (statement) => missing && statement.split(/[^\w-]+/).includes(missing),
  );
  if (statements.length === 0 || statements.some((statement) => /\*(?!\s+as\b)/.test(statement))) return false;
  const used = new Set(wordsOf(text.replace(IMPORT, "").replace(/^\s*(\/\/|#(?!\[)).*/gm, "")));
  const bound = (statement: string): string[] => {
    if (!name) return wordsOf(statement.replace(/['"].*?['"]|^\s*from \S+/g, ""));
    return [new RegExp(`\\b${name}\\s+as\\s+([\\w$]+)`).exec(statement)?.[1] ?? name];
  };
  return !statements.flatMap(bound).some((word) => used.has(word));
}

function wordsOf(text: string): string[] {
  return (text.match(/[\w$]+/g) ?? []).filter((word) => !KEYWORDS.has(word));
}
