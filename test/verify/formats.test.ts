import { expect, test } from "vitest";
import { stringify } from "yaml";
import { project, WORKFLOWS } from "../support/project.ts";
import { WINDOWS } from "../support/sandbox.ts";

const FLOW = {
  params: { ticket: "" },
  tasks: [
    ...WORKFLOWS.tested.tasks,
    { id: "docs", skippable: true, gates: ["git_clean"] },
    { id: "audit", gates: ["git_clean"] },
    { id: "accept", gates: ["manual"] },
  ],
};

function reviewed(words: string, stray: string) {
  const { box, repo } = project({}, { ".tgp/workflows/full.yaml": stringify(FLOW) });
  const run = repo.start("full", "--title", words, "--param", `ticket=${words}`);
  repo.write({ "a.txt": "run\n" }).tgp("done", run, "work", "--result", words);
  repo.tgp("skip", run, "docs", "--reason", words);
  repo.tgp("skip", run, "audit", "--override", "--reason", words);
  repo.tgp("next", run);
  repo.done(run, "accept");
  expect(repo.tgp("approve", run, "accept", "--note", words).json.state).toBe("done");
  repo.write({ [stray]: "by hand\n" }).commit(`Work\n\nTgp-Run: ${run}`);
  const stable = (text: string) =>
    text
      .replaceAll(run, "RUN")
      .replace(/\b[0-9a-f]{12}\b/g, "COMMIT")
      .replace(/ in [\d.]+ m?s/g, "");
  return { box, repo, run, stable };
}

test("a person and a pull request are shown the tasks, the evidence, who ruled, and what is not covered", () => {
  const { repo, stable } = reviewed("Plain words", "stray.txt");
  const [pretty, markdown] = ["pretty", "markdown"].map((format) => repo.tgp("verify", "--format", format));
  expect([pretty.code, markdown.code]).toEqual([3, 3]);
  expect(repo.tgp("verify", "--pretty").stdout).toBe(pretty.stdout);
  expect(stable(pretty.stdout)).toMatchInlineSnapshot(`
    "✗ Not verified: no finished run accounts for 1 of 2 paths, with 1 override  COMMIT..COMMIT

    override audit overridden by Test Person <person@example.com> (no signature checked): Plain words

    Plain words  RUN (full)
      params: ticket=Plain words
      ✓ work: passed 1 gate
      - docs: skipped by agent: Plain words
      ! audit: OVERRIDDEN by Test Person <person@example.com>: Plain words
      ✓ accept: completed
      person: audit overridden by Test Person <person@example.com> (no signature checked): Plain words
      person: accept approved by Test Person <person@example.com> (no signature checked): Plain words
      checked a.txt

    UNCOVERED stray.txt is not part of what run RUN changed.
      → Put the branch's files through its gates: tgp recheck RUN. Once it is done, send the run to the remote: tgp sync
    "
  `);
  expect(stable(markdown.stdout)).toMatchInlineSnapshot(`
    "## ❌ tgp: Not verified: no finished run accounts for 1 of 2 paths, with 1 override

    - **override** audit overridden by Test Person &lt;person@&#8203;example.com&gt; (no signature checked): Plain words

    \`COMMIT\` against \`COMMIT\`.

    ### What is not covered

    - **UNCOVERED** stray.txt is not part of what run RUN changed.

    **To fix it:** Put the branch's files through its gates: tgp recheck RUN. Once it is done, send the run to the remote: tgp sync

    ### Plain words

    Run \`RUN\` of workflow \`full\`, with <code>ticket=Plain words</code>.

    | Task | Outcome | Evidence |
    |---|---|---|
    | \`work\` Do the work | passed 1 gate | ✓ tests pass <sub>command: exit code 0</sub><br><i>Reported: Plain words</i> |
    | \`docs\` | ⚠️ <b>skipped by agent: Plain words</b> |  |
    | \`audit\` | ⚠️ <b>OVERRIDDEN by Test Person &lt;person@&#8203;example.com&gt;: Plain words</b> |  |
    | \`accept\` | completed | <i>Reported: did it</i> |

    - audit overridden by Test Person &lt;person@&#8203;example.com&gt; (no signature checked): Plain words
    - accept approved by Test Person &lt;person@&#8203;example.com&gt; (no signature checked): Plain words

    <details><summary>2 paths</summary>

    | Path | Run | Checked |
    |---|---|---|
    | \`stray.txt\` |  | **by no run** |
    | \`a.txt\` | \`RUN\` | as it is |

    </details>
    "
  `);
});

test.skipIf(WINDOWS)("words from a run or a path stay text in every format", () => {
  const words = "\u001b[2J<img src=x> | [a](https://example.com) @team `x` ##[error]forged\n::error::forged";
  const { box, repo, run } = reviewed(words, "x,y%\n::warning::<b>##[error]|.txt");
  const home = box.folder("home");
  const ci = repo.with({
    GITHUB_ACTIONS: "true",
    GITHUB_STEP_SUMMARY: home.path("summary"),
    GITHUB_OUTPUT: home.path("out"),
  });
  const shown = (format: string) => ci.tgp("verify", "--format", format).stdout;
  const obeyed = (log: string) =>
    log
      .replace(/^::stop-commands::(\S+)\n.*?^::\1::$/gms, "")
      .split("\n")
      .filter((line) => /^\s*::|##\[/.test(line));

  for (const format of ["json", "pretty", "markdown"]) {
    const output = shown(format);
    expect(output).not.toContain("\u001b");
    expect(obeyed(output)).toEqual([]);
  }
  expect(JSON.parse(shown("json")).runs[0].params.ticket).toBe(words);
  expect(obeyed(shown("github"))).toEqual([
    expect.stringMatching(/^::warning title=tgp override::audit overridden by .*\\u001b.* ## \[error\]forged/),
    expect.stringMatching(
      /^::error file=x%2Cy%25 %3A%3Awarning%3A%3A<b>## \[error]\|.txt,title=tgp UNCOVERED::x,y%25 .*%0APut /,
    ),
  ]);
  expect(home.read("out")).toBe(`ok=false\nruns=${run}\n`);

  const markdown = home.read("summary");
  expect(markdown).toBe(shown("markdown"));
  expect(markdown).not.toMatch(/<img|(?<!\\)\]\(|@team|:\/\/|[^\\]`x`/);
  const rows = markdown.split("\n").filter((line) => line.startsWith("| "));
  expect(new Set(rows.map((row) => row.replace(/\\./g, "").split("|").length))).toEqual(new Set([5]));
});

test("an error in GitHub's format is an annotation, and fails the step", () => {
  const { code, stdout } = project().repo.tgp("verify", "--format", "github", "--base", "nowhere");
  expect([code, stdout]).toEqual([
    1,
    expect.stringMatching(/^::error title=tgp NOT_FOUND::This clone has no commit nowhere/),
  ]);
});
