// The limits of docs/limits.md on a call and its files. Those on a workflow are tested with its parser.
import { truncateSync } from "node:fs";
import { expect, test } from "vitest";
import { LIMITS } from "../../src/run/limits.ts";
import { flow, node, SAID } from "../support/flows.ts";
import { sandbox, TGP } from "../support/sandbox.ts";

const over = (limit) => "x".repeat(LIMITS[limit] + 1);

/** A run in a process whose heap is too small to hold what it must refuse. */
function capped(gate) {
  const repo = sandbox().repo().with({ NODE_OPTIONS: "--max-old-space-size=96" });
  const workflow = repo.workflowFile({ params: { note: "" }, ...flow({ work: [gate] }) });
  const run = repo.start(workflow);
  const tip = repo.git("rev-parse", `tgp/runs/${run}`);
  const refuses = (reply, what) => {
    expect(reply.json.error).toMatchObject({ code: "LIMIT_EXCEEDED", message: expect.stringContaining(what) });
    expect([reply.code, repo.git("rev-parse", `tgp/runs/${run}`)]).toEqual([1, tip]);
  };
  const zeros = (name, size) => truncateSync(repo.write({ [name]: "" }).path(name), size);
  return { repo, workflow, run, refuses, zeros };
}

test("text, params and reports past their limits are refused, and nothing is recorded", () => {
  const { repo, workflow, run, refuses } = capped(SAID);
  const fromStdin = (input, ...args) => repo.exec(process.execPath, [TGP, ...args, "-"], input);
  const report = (fields) =>
    fromStdin(JSON.stringify({ result: "x", ...fields }), "done", run, "work", "--report-file");
  const numbers = (limit) => Array.from({ length: LIMITS[limit] + 1 }, (_, index) => String(index));
  refuses(repo.tgp("start", workflow, "--param", `note=${over("outputBytes")}`), "The param note");
  refuses(fromStdin(over("textBytes"), "fail", run, "work", "--error-file"), "Standard input");
  refuses(report({ result: over("textBytes") }), "The result");
  refuses(report({ outputs: { key: over("outputBytes") } }), "The output key");
  refuses(report({ outputs: { ...numbers("outputs") } }), "Outputs");
  refuses(report({ changed_files: numbers("changedPaths") }), "Paths in the report");
  refuses(report({ blocking: [over("reportBytes")] }), "Standard input");
});

test("files too large for a snapshot or a line gate are refused before they are compared", () => {
  const { repo, run, refuses, zeros } = capped({ type: "diff_forbids", pattern: "TODO" });
  zeros("data", LIMITS.snapshotFileBytes + 1);
  refuses(repo.done(run, "work"), `data: ${LIMITS.snapshotFileBytes + 1} bytes`);
  zeros("data", LIMITS.gateFileBytes + 1);
  refuses(repo.done(run, "work"), `data: ${LIMITS.gateFileBytes + 1} bytes`);
  refuses(repo.write({ data: "\n".repeat(LIMITS.diffLines + 1) }).done(run, "work"), "Lines in the changed files");
  for (const name of ["data", "b", "c", "d", "e"]) zeros(name, LIMITS.diffBytes / 4 - 1);
  refuses(repo.done(run, "work"), "The changed files that a line gate compares");
});

test("too many paths that differ from the trunk are refused", () => {
  const { repo, run, refuses } = capped(SAID);
  const blob = repo.git("rev-parse", "HEAD:README.md");
  const paths = Array.from({ length: LIMITS.changedPaths + 1 }, (_, index) => `many/${index}\n`).sort();
  // As in a sparse checkout, they count without being on disk.
  repo.exec("git", ["update-index", "--index-info"], paths.map((path) => `100644 ${blob}\t${path}`).join(""));
  repo.exec("git", ["update-index", "--skip-worktree", "--stdin"], paths.join(""));
  refuses(repo.done(run, "work"), "Paths that differ from the trunk");
});

test("a regex that backtracks without end is stopped", () => {
  const { repo, run, refuses } = capped({ type: "result_matches", pattern: "^(a+)+$" });
  refuses(repo.tgp("done", run, "work", "--result", `${"a".repeat(60)}!`), "regex");
});

test("of too many checks, the failed ones are stored and the rest counted", () => {
  const script = `for (let n = 1; n <= 600; n++)
    require("fs").appendFileSync(process.env.TGP_CHECKS, JSON.stringify({ item: "n" + n, ok: n < 600, note: "" }) + "\\n")`;
  const { repo, run } = capped(node(script));
  expect(repo.done(run, "work").code).toBe(3);
  const [{ checks, more }] = repo.events(run).at(-1).results;
  // One more check is the command's exit code.
  expect([checks.length, more, checks[0].item]).toEqual([LIMITS.storedChecks, 601 - LIMITS.storedChecks, "n600"]);
});
