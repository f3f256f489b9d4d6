import type { Language } from "./language.ts";

export const javascript: Language = {
  sources: /\.([cm]?[jt]sx?|vue|svelte)$/,
  declaresTest: /(^|[^\w.])(test|it|describe|suite)(\.\w+)*\s*\(\s*["'`]|Deno\.test\(/m,
  blames: [
    /(?:^|\s)(\S+\.[cm]?[jt]sx?)(?:\((\d+),\d+\):|:\d+:\d+ -) error TS/gm,
    /(?:^|Require stack:\s+- |^- |imported from |^\s+at (?:.* \()?)(?:file:\/\/)?([^\s():]+\.[cm]?[jt]sx?)(?::(\d+)|$)/gm,
  ],
  missingModule: /Cannot find (module|package)|Failed to (load url|resolve import)|does not provide an export named/,
  compileError: /\bSyntaxError\b|error TS\d/,
  missingPackage: /Cannot find (module|package) '[^./]|Failed to resolve import "[^./]/,
  missingName:
    /\bReferenceError\b|TypeError: (\(0 ?, [\w$.]+\)|[\w$]+|_[\w$]+\.[\w$]+) is not a (function|constructor)/,
  notInstalled:
    /(run|running|use) ["`']?(an |yarn |npm |pnpm |bun )install|node_modules (is )?missing|could not determine executable|Command "[^"]+" not found|npm (ERR!|error) Missing script/i,
};
