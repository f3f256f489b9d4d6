// What tgp keeps in the git folder may save time, and must decide nothing.
import { expect, test } from "vitest";
import { failedItems, failedNotes, flow, node, SAID, suite } from "../support/flows.ts";
import { configText, project } from "../support/project.ts";
import { sandbox } from "../support/sandbox.ts";

const STEPS = flow(
  {
    build: {
      outputs: ["word"],
      gates: ["diff_matches_claims", suite("a.txt", "good"), node('require("fs").writeFileSync("made.o", "")')],
    },
  },
  {
    docs: [
      { type: "diff_within", allow: ["docs/**"] },
      { type: "diff_size", max_lines: 2 },
    ],
    more: [
      { type: "diff_forbids", pattern: "TODO" },
      { type: "regex_in_file", path: "a.txt", pattern: "{{tasks.build.outputs.word}}" },
    ],
  },
  { last: [{ type: "unchanged_since", task: "build" }, "manual"] },
);

function transcript(forgets: boolean): string[] {
  const { repo } = project({}, { ".tgp/workflows/flow.yaml": JSON.stringify(STEPS) });
  repo.write({ "mine.txt": "from before", "scratch.log": "", ".git/info/exclude": "*.log\n" });
  const run = repo.start("flow");
  const lines: string[] = [];
  const call = (...words: string[]): void => {
    if (forgets) repo.write({ ".git/tgp": null });
    const { code, json } = repo.tgp(...words);
    const results = [json.report, json.recheck].flatMap((report) => report?.gate_results ?? []);
    const said = [
      words[0],
      code,
      json.state ?? json.ok,
      ...results.map(({ detail }) => detail),
      ...(json.warnings ?? []),
    ];
    lines.push(said.join(" | ").replaceAll(run, "RUN"));
  };
  const done = (task: string, ...paths: string[]): void =>
    call(
      "done",
      run,
      task,
      "--result",
      "did it",
      "--output",
      "word=good",
      ...paths.flatMap((path) => ["--changed", path]),
    );

  repo.write({ "a.txt": "bad\n", "hidden.js": "", "later.log": "", ".git/info/exclude": "*.log\nhidden.js\n" });
  done("build", "a.txt");
  repo.write({ "a.txt": "good\n", "hidden.js": null });
  done("build", "a.txt");
  call("status");
  repo.write({ "docs/a.md": "one\n", "b.txt": "TODO\n" });
  done("docs", "docs/a.md");
  done("more", "b.txt");
  repo.write({ "b.txt": "fine\n" });
  done("more", "b.txt");
  done("last");
  call("approve", run, "last");
  call("next");
  done("recheck");
  repo.git("add", "a.txt", "b.txt", "docs");
  repo.git("commit", "-qm", "Work");
  call("verify");
  return lines;
}

test("a run gives the same results with the local folder deleted before each call", () => {
  const kept = transcript(false);
  expect(kept.map((line) => line.split(" | ")[2])).toEqual([
    ...[
      "gate_failed",
      "work",
      "work",
      "work",
      "gate_failed",
      "work",
      "awaiting_approval",
      "work",
      "work",
      "done",
      "true",
    ],
  ]);
  expect(kept[0]).toContain("hidden.js: added, but not claimed");
  expect(transcript(true)).toEqual(kept);
});

test("field fault: a line gate counts from the last stage's content after a gc, and fails where that is lost", () => {
  const repo = sandbox().repo({ "a.txt": "" });
  const run = repo.start(flow({ one: [SAID] }, { two: [{ type: "diff_size", max_lines: 2 }] }));
  const eleven = "line\n".repeat(11);
  repo.write({ "a.txt": eleven }).git("add", "-A");
  repo.done(run, "one");
  repo.write({ "a.txt": "other\n" }).git("add", "-A");
  repo.git("gc", "-q", "--prune=now");
  const notes = () => failedNotes(repo.tgp("check", run, "two"));
  expect(notes()).toEqual(["lines: 12 changed, at most 2 allowed"]);
  repo.write({ ".git/tgp": null });
  expect(notes()).toEqual([expect.stringMatching(/^a.txt: its lines cannot be counted: .* put that back/)]);
  repo.write({ "a.txt": eleven }).tgp("check", run, "two");
  expect(failedItems(repo.write({ "a.txt": `${eleven}more\n` }).done(run, "two"))).toEqual([]);
});

test("an item's line gate counts from the last item's content after a gc", () => {
  const repo = sandbox().repo({ "a.txt": "", "b.txt": "" });
  const run = repo.start(
    flow({ each: { for_each: { files: "*.txt" }, gates: [{ type: "diff_size", max_lines: 3 }] } }),
  );
  repo.write({ "a.txt": "1\n2\n" }).git("add", "-A");
  repo.done(run, "each.1");
  repo.write({ "a.txt": "3\n4\n" }).git("add", "-A");
  repo.git("gc", "-q", "--prune=now");
  expect(failedNotes(repo.tgp("check", run, "each.2"))).toEqual(["lines: 4 changed, at most 3 allowed"]);
});

test("many edits that were once staged are still read after a gc", () => {
  const repo = sandbox().repo();
  const run = repo.start(flow({ one: [{ type: "diff_size", max_lines: 2 }] }));
  repo.write(Object.fromEntries(Array.from({ length: 70 }, (_, n) => [`new/${n}`, `${n}\n`]))).git("add", "-A");
  repo.git("reset", "-q");
  repo.tgp("check", run, "one");
  expect(repo.has(`.git/tgp/runs/${run}/kept-index`)).toBe(true);
  repo.git("prune");
  expect(failedNotes(repo.tgp("check", run, "one"))).toEqual(["lines: 70 changed, at most 2 allowed"]);
});

test("whether a run is pushed is settled at its start", () => {
  const { repo, remote } = project();
  const pushed = () => remote.git("for-each-ref", "--format=%(refname:lstrip=3)", "refs/tgp");
  const manual = repo.start("quick");
  repo.write({ ".tgp/config.yaml": configText({ sync: "auto" }), ".git/tgp": null }).tgp("pause", manual);
  expect(pushed()).toBe("");

  repo.git("remote", "set-url", "origin", `${remote.dir}-away`);
  const auto = repo.start("quick");
  repo.git("remote", "set-url", "origin", remote.dir);
  repo.write({ ".tgp/config.yaml": configText(), ".git/tgp": null }).tgp("pause", auto);
  expect(pushed()).toBe(auto);
});
