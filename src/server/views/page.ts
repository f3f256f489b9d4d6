// The canvas as one HTML document, with a policy that lets only its own script and style run.
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { packagePath } from "../../system/build.ts";

export interface Page {
  html: string;
  policy: string;
}

const ICON = `data:image/svg+xml,${encodeURIComponent(
  '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 16 16"><rect width="16" height="16" rx="4" fill="#15803d"/><path d="m4.5 8.3 2.4 2.4 4.6-5.2" fill="none" stroke="#fff" stroke-width="1.8" stroke-linecap="round" stroke-linejoin="round"/></svg>',
)}`;

/** The page's second file, which it asks for when it first shows a diff. */
export function highlighterScript(): string {
  return readFileSync(packagePath("dist", "highlighter.js"), "utf8");
}

/** With `exported`, the page shows that and may call nothing. */
export function renderPage(exported?: object): Page {
  const [script = "", style = ""] = ["js", "css"].map((kind) =>
    readFileSync(packagePath("dist", `canvas.${kind}`), "utf8"),
  );
  const hash = (text: string): string => `'sha256-${createHash("sha256").update(text).digest("base64")}'`;
  const policy = [
    "default-src 'none'",
    `script-src ${hash(script)}`,
    `style-src ${hash(style)}`,
    `connect-src ${exported ? "'none'" : "'self'"}`,
    `worker-src ${exported ? "'none'" : "'self'"}`,
    "img-src data:",
    "base-uri 'none'",
    "form-action 'none'",
  ].join("; ");
  // Without a "<", no text of the run can end the element that holds it.
  const data = exported && JSON.stringify(exported).replaceAll("<", "\\u003c");
  const html = `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>tgp</title>
<link rel="icon" href="${ICON}">
<style>${style}</style>
</head>
<body>
<noscript>The canvas needs JavaScript. In a terminal: tgp status</noscript>
<div id="app"></div>
${data ? `<script type="application/json" id="exported">${data}</script>\n` : ""}<script>${script}</script>
</body>
</html>
`;
  return { html, policy: `${policy}; frame-ancestors 'none'` };
}
