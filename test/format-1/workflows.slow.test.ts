// Runs of the workflows that tgp 0.1.0 bundled, in a project with its own copies and in one without,
// and runs of a workflow with each of its 22 gates, `hold` globs, a shared pass, a `moved` mark and a rebase.
import { describe, expect, test } from "vitest";
import type { Folder } from "../support/sandbox.ts";
import { expectCovered, only, takeOver } from "../support/stored-runs.ts";
import { lacks } from "../support/tools.ts";

const FIXED = { "src/sum.js": "module.exports = (a, b) => a + b;\n" };
const WORKFLOWS = ["bugfix", "feature", "refactor", "signoff"];

describe.each(["format-1/own-workflows", "format-1/bundled-workflows"])("%s", (bundle) => {
  test.each(WORKFLOWS)("the finished %s covers its change", (workflow) => {
    const { repo, run } = only(bundle, `finished/${workflow}`);
    repo.git("switch", "-q", `finished/${workflow}`);
    expectCovered(repo, run);
  });

  test.each(WORKFLOWS)("the open %s goes on to its end", (workflow) => {
    const { repo, run } = only(bundle, `open/${workflow}`);
    const { call, done, review } = takeOver(repo, `open/${workflow}`, run);
    if (workflow === "feature") {
      call("skip", "docs", "--reason", "Nothing to say.");
      review();
    } else if (workflow !== "signoff") {
      repo.write(FIXED);
      done(workflow === "bugfix" ? "fix" : "refactor", "--changed", "src/sum.js");
    }
    if (workflow === "bugfix" || workflow === "feature") done("approval");
    if (workflow !== "refactor") call("approve", workflow === "signoff" ? "signoff" : "approval");
    expectCovered(repo, run);
  });
});

describe("every gate", () => {
  /** The approval opens a recheck of the five gates that no later task ran again. */
  function approveAndRecheck(repo: Folder, run: string, { call, done }: ReturnType<typeof takeOver>): void {
    call("approve", "review");
    call("next");
    expect(done("recheck").report.gate_results.map(({ type }) => type)).toEqual([
      "diff_within",
      "diff_forbids",
      "command_passes",
      "junit",
      "unchanged_since",
    ]);
    expectCovered(repo, run);
  }

  function fromDocs(repo: Folder, run: string, steps: ReturnType<typeof takeOver>): void {
    repo.git("rebase", "-q", "main");
    repo.write({ "docs/sum.md": "# sum\nSigns count.\n" }).commit("docs: signs");
    steps.done("docs");
    repo.write({ "NOTES.md": "notes\n" });
    steps.done("notes");
    steps.review();
    approveAndRecheck(repo, run, steps);
  }

  test("the finished run covers its change, also with its commands run again", () => {
    const { repo, run } = only("format-1/own-workflows", "finished/every-gate");
    const events = repo.events(run);
    expect(new Set(events.flatMap(({ results = [] }) => results.map(({ type }) => type))).size).toBe(22);
    expect(events.some(({ mark }) => mark?.moved)).toBe(true);
    expect(new Set(events.flatMap(({ mark }) => mark?.base ?? [])).size).toBe(2);
    repo.git("switch", "-q", "finished/every-gate");
    expectCovered(repo, run, "--rerun");
  });

  test("the run that waits for a person goes on to its end", () => {
    const { repo, run } = only("format-1/own-workflows", "open/every-gate");
    approveAndRecheck(repo, run, takeOver(repo, "open/every-gate", run));
  });

  test("the run that is half done goes on, across a rebase", () => {
    const { repo, run } = only("format-1/own-workflows", "half/every-gate");
    fromDocs(repo, run, takeOver(repo, "half/every-gate", run));
  });

  test.skipIf(lacks("ffprobe", "-version"))("the run that has just begun passes each stored gate", () => {
    const { repo, run } = only("format-1/own-workflows", "unbegun/every-gate");
    const steps = takeOver(repo, "unbegun/every-gate", run);
    repo.write({ ...FIXED, "test/more.test.js": "\n", "data.json": '{"version":2}\n' });
    const changed = ["--changed", "src/sum.js", "--changed", "test/more.test.js"];
    steps.done("write", "--output", "name=sum", "--artifact", "data.json", ...changed);
    steps.done("media");
    steps.done("touch");
    repo.commit("docs: write");
    fromDocs(repo, run, steps);
  });
});
