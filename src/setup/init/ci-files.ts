// The CI jobs that `tgp init --ci` writes.

export type CiKind = "github" | "gitlab";

export interface JobOptions {
  /** Where the job installs tgp from, unless a CI variable says otherwise. */
  source?: string;
  /** The config needs GitHub to be asked about the pull request. */
  asksForge?: boolean;
}

export const JOB_PATHS: Record<CiKind, string> = { github: ".github/workflows/tgp.yml", gitlab: ".gitlab-ci.yml" };
export const REVIEW_JOB_PATH = ".github/workflows/tgp-review.yml";

const SOURCE = [
  "TGP_SOURCE is the tgp that you trust: git+<URL of a tgp repository>#<commit>, or the URL of a file made by npm pack.",
  "A CI variable of that name comes first, but a fork's request gets no variables, so keep a value in this file.",
];
const VERIFY = 'node "$tool/node_modules/tgp/bin/tgp.js" verify';

/** GitLab's is one top-level job, so it can also go at the end of a file that exists. */
export function jobText(kind: CiKind, options: JobOptions = {}): string {
  return kind === "github" ? githubJob(options) : gitlabJob(options);
}

/** The source that `jobText` was given. */
export function sourceIn(job: string): string | undefined {
  return /^ +TGP_SOURCE: .*'(.+)'/m.exec(job)?.[1];
}

function githubJob({ source, asksForge }: JobOptions): string {
  const withForge = (line: string): string => (asksForge ? `\n${line}` : "");
  const script = asksForge
    ? [
        "# The token goes to tgp on stdin. It is in the environment of no process that the change's commands could read.",
        'token="$JOB_TOKEN" && unset JOB_TOKEN',
        ...install(source),
        `exec ${VERIFY} --format github --token-file - <<< "$token"`,
      ]
    : [...install(source), `${VERIFY} --format github`];
  return `# Fails unless the change is the one that passed its gates. Make the check "tgp verify" required.
${prefixed(SOURCE, "# ")}
name: tgp
on:
  pull_request:
    # A new base branch is "edited". Do not skip other edits with an if: a skipped job counts as passed.
    types: [opened, synchronize, reopened, edited]
  merge_group:
permissions:
  contents: read${withForge("  pull-requests: read")}
jobs:
  verify:
    name: tgp verify
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 0${withForge("          persist-credentials: false")}
      - uses: actions/setup-node@v7
        with:
          node-version: 24
          package-manager-cache: false
      - name: Verify
        env:
          TGP_SOURCE: \${{ vars.TGP_SOURCE${source ? ` || '${source}'` : ""} }}${withForge(`          JOB_TOKEN: \${{ github.token }}`)}
        run: |
${prefixed(script, "          ")}
`;
}

/** A job started by the review itself would be a second check of the same name, and leave the failed one standing. */
export const REVIEW_JOB = `# Runs the check "tgp verify" again when a review is given or dismissed.
# GitHub does not allow that for a fork's pull request. There, press "Re-run jobs".
name: tgp review
on:
  pull_request_review:
    types: [submitted, dismissed]
permissions:
  actions: write
concurrency:
  group: tgp-review-\${{ github.event.pull_request.number }}
  cancel-in-progress: true
jobs:
  again:
    name: Verify again
    # GitHub allows a run only 50 re-runs, and a comment changes no verdict.
    if: github.event.pull_request.head.repo.full_name == github.repository && github.event.review.state != 'commented'
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - env:
          GH_TOKEN: \${{ github.token }}
          GH_REPO: \${{ github.repository }}
          HEAD_SHA: \${{ github.event.pull_request.head.sha }}
        run: |
          run="$(gh run list --workflow tgp.yml --event pull_request --commit "$HEAD_SHA" --limit 1 --json databaseId --jq '.[].databaseId')"
          test -n "$run" || exit 0
          while status="$(gh run view "$run" --json status --jq .status)" && [ "$status" != completed ]; do sleep 10; done
          gh run rerun "$run"
`;

function gitlabJob({ source }: JobOptions): string {
  return `# Fails unless the change is the one that passed its gates. Turn on "Pipelines must succeed".
${prefixed(SOURCE, "# ")}
tgp-verify:
  image: node:24
  needs: []
  inherit:
    default: false
  variables:
    GIT_DEPTH: "0"${source ? `\n    TGP_SOURCE: '${source}'` : ""}
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  script:
    - |
${prefixed([...install(source), `${VERIFY} --format pretty`], "      ")}
`;
}

/** Outside the checkout, where the change under review could supply its own tgp or .npmrc. */
function install(source: string | undefined): string[] {
  const fromHistory = `case "$TGP_SOURCE" in blob:*) git cat-file blob "\${TGP_SOURCE#blob:}" > "$tool/tgp.tgz"; TGP_SOURCE=./tgp.tgz ;; esac`;
  return [
    `test -n "$TGP_SOURCE" || { echo "Set TGP_SOURCE in this job's file. A fork's request gets no CI variables." >&2; exit 1; }`,
    'tool="$(mktemp -d)"',
    ...(source?.startsWith("blob:") ? [fromHistory] : []),
    // npm 12 takes neither a git URL nor a tarball's unless told to, and 11.12 misreads "root".
    `(cd "$tool" && echo '{}' > package.json && npm install --no-audit --no-fund --allow-git=all --allow-remote=all "$TGP_SOURCE")`,
  ];
}

function prefixed(lines: readonly string[], prefix: string): string {
  return lines.map((line) => `${prefix}${line}`).join("\n");
}
