# Gives each issue that has the label "agent" a runner of its own, and opens a draft pull request for it.
# Save it as .github/workflows/fix-issues.yml. It needs the variable TGP_SOURCE, as the verify job does, and two secrets:
# ANTHROPIC_API_KEY, and TGP_TOKEN, which may write contents and pull requests. A pull request that is opened with the
# job's own token would start no checks.
name: fix issues
on:
  workflow_dispatch:
permissions:
  contents: read
  issues: read
jobs:
  list:
    runs-on: ubuntu-latest
    outputs:
      issues: ${{ steps.list.outputs.issues }}
    steps:
      - name: List the issues
        id: list
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          issues="$(gh issue list --label agent --limit 256 --json number --jq 'map(.number)')"
          echo "issues=$issues" >> "$GITHUB_OUTPUT"
  fix:
    needs: list
    if: needs.list.outputs.issues != '[]'
    runs-on: ubuntu-latest
    timeout-minutes: 90
    strategy:
      fail-fast: false
      max-parallel: 8
      matrix:
        issue: ${{ fromJSON(needs.list.outputs.issues) }}
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 0
          submodules: recursive
          persist-credentials: false
      - uses: actions/setup-node@v7
        with:
          node-version: 24
          package-manager-cache: false
      - name: Install the agent
        run: npm install --global @anthropic-ai/claude-code
      - name: Install tgp
        env:
          TGP_SOURCE: ${{ vars.TGP_SOURCE }}
        run: |
          mkdir "$RUNNER_TEMP/tgp" && cd "$RUNNER_TEMP/tgp" && echo '{}' > package.json
          npm install --no-audit --no-fund --allow-git=all --allow-remote=all "$TGP_SOURCE"
      - name: Read the issue
        env:
          GH_TOKEN: ${{ github.token }}
          ISSUE: ${{ matrix.issue }}
        run: gh issue view "$ISSUE" --json number,title,body > "$RUNNER_TEMP/issue.json"
      - name: Fix it
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
          TGP_TOKEN: ${{ secrets.TGP_TOKEN }}
        run: |
          git config --global user.name "github-actions[bot]"
          git config --global user.email "41898282+github-actions[bot]@users.noreply.github.com"
          # The token goes to tgp on stdin, so it is in the environment of no process that the agent could read.
          token="$TGP_TOKEN" && unset TGP_TOKEN
          exec node "$RUNNER_TEMP/tgp/node_modules/tgp/bin/tgp.js" run bugfix --agent claude --max-cost 5 --pretty \
            --each "$RUNNER_TEMP/issue.json" --pr --token-file - <<< "$token"
