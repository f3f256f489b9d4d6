// What a person reads at a terminal says each thing once, and its hints point to what is on the screen.
import { expect, test } from "vitest";
import { flow, SAID } from "../support/flows.ts";
import { configText } from "../support/project.ts";
import { sandbox } from "../support/sandbox.ts";

const LINT = "git grep -q tidy code";

function begin(gates) {
  const repo = sandbox().repo({ code: "ugly", ".tgp/config.yaml": configText({ commands: { lint: LINT } }) });
  const run = repo.start(flow({ a: gates }));
  return { repo, run, shown: (...args) => repo.tgp(...args, "--pretty").stdout };
}

test("a failed lint shows its command, unless its label does", () => {
  const { run, repo } = begin([{ use: "checks" }]);
  expect(repo.done(run, "a").json.report.gate_results[0].output).toBe(`$ ${LINT}`);
  const plain = begin([{ type: "command", run: "{{commands.lint}}" }]);
  const [{ label, output }] = plain.repo.done(plain.run, "a").json.report.gate_results;
  expect([label, output]).toEqual([`\`${LINT}\` passes`, undefined]);
});

test("a refusal shows the field that its hint names", () => {
  const { run, shown } = begin([SAID]);
  expect(shown("done", run, "a")).toMatch(new RegExp(`report_with shows.*\\n  report_with tgp done ${run} a`));
});

test("a check of a task that nobody holds shows its failure once", () => {
  const { repo, run, shown } = begin([{ use: "checks" }]);
  repo.tgp("fail", run, "a", "--error", "stuck");
  repo.tgp("retry", run, "a");
  const text = shown("check", run, "a");
  expect(text.match(/exit code 1/g)).toHaveLength(1);
  expect(text).toContain(`→ tgp next ${run}`);
});

test("an open recheck stands beside the full bar, and the log names no agent for it", () => {
  const { repo, run, shown } = begin([{ use: "checks" }]);
  repo.write({ code: "tidy" }).done(run, "a");
  expect(shown("status", run)).not.toContain("a recheck is open");
  repo.write({ code: "ugly again" }).tgp("recheck", run);
  expect(shown("status", run)).toContain("1/1 tasks, stage 1 of 1, and a recheck is open");
  expect(shown("log", run).match(/reported.*/g)).toEqual(["reported by agent", "reported"]);
});
