// The CI jobs that `tgp init --ci` writes.

export type CiKind = "github" | "gitlab";

const SOURCE = [
  "Set the CI variable TGP_SOURCE to the tgp that you trust, in any form that npm installs:",
  "git+<URL of a tgp repository>#<commit>, or the URL of a file made by npm pack.",
];

// Installed outside the checkout, where the change under review could supply its own tgp or .npmrc.
const INSTALL = [
  `test -n "$TGP_SOURCE" || { echo "${SOURCE.join(" ")}" >&2; exit 1; }`,
  'tool="$(mktemp -d)"',
  `(cd "$tool" && echo '{}' > package.json && npm install --no-audit --no-fund "$TGP_SOURCE")`,
];
const VERIFY = 'node "$tool/node_modules/tgp/bin/tgp.js" verify';

const GITHUB = `# Fails unless the change is the one that passed its gates. Make the check "tgp verify" required.
${prefixed(SOURCE, "# ")}
name: tgp
on:
  pull_request:
  merge_group:
permissions:
  contents: read
jobs:
  verify:
    name: tgp verify
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 0
      - uses: actions/setup-node@v7
        with:
          node-version: 24
          package-manager-cache: false
      - name: Verify
        env:
          TGP_SOURCE: \${{ vars.TGP_SOURCE }}
        run: |
${prefixed([...INSTALL, `${VERIFY} --format github`], "          ")}
`;

const GITLAB = `# Fails unless the change is the one that passed its gates. Turn on "Pipelines must succeed".
${prefixed(SOURCE, "# ")}
tgp-verify:
  image: node:24
  needs: []
  inherit:
    default: false
  variables:
    GIT_DEPTH: "0"
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  script:
    - |
${prefixed([...INSTALL, `${VERIFY} --format pretty`], "      ")}
`;

/** Path to content. GitLab's is one top-level job, so it can also go at the end of a file that exists. */
export function ciFiles(kind: CiKind): Record<string, string> {
  return kind === "github" ? { ".github/workflows/tgp.yml": GITHUB } : { ".gitlab-ci.yml": GITLAB };
}

function prefixed(lines: readonly string[], prefix: string): string {
  return lines.map((line) => `${prefix}${line}`).join("\n");
}
