// Format 2 runs of each bundled workflow, and of each thing that format 2 added: finished ones verify, and open ones go on.
import { describe, expect, test } from "vitest";
import { refused, verified } from "../support/project.ts";
import { NODE_PROJECT } from "../support/small-projects.ts";
import { expectCovered, only, takeOver } from "../support/stored-runs.ts";

const { source, fixed, refactored, failingTest } = NODE_PROJECT;
const TRIMS = {
  [source]: fixed.replace("text.", "text.trim()."),
  "test/trim.test.js": failingTest.replace("keeps digits", "trims").replace("Top 10", " Top 10"),
};

function finished(bundle: string, name: string) {
  const { repo, run } = only(`format-2/${bundle}`, `finished/${name}`);
  repo.git("switch", "-q", `finished/${name}`);
  expectCovered(repo, run);
  return repo;
}

function opened(bundle: string, name: string) {
  const { repo, run } = only(`format-2/${bundle}`, `open/${name}`);
  const steps = takeOver(repo, `open/${name}`, run);
  const edit = (task: string, files: Record<string, string | null>) => {
    repo.write(files);
    return steps.done(task, ...Object.keys(files).flatMap((path) => ["--changed", path]));
  };
  const approval = () => {
    steps.done("approval");
    steps.call("approve", "approval");
  };
  return { ...steps, repo, run, edit, approval };
}

type Steps = ReturnType<typeof opened>;

const TO_THE_END: Record<string, (steps: Steps) => void> = {
  bugfix({ edit, approval }) {
    edit("fix", { [source]: fixed });
    approval();
  },
  // Such a run was started when new behaviour under `change` asked nobody, and it keeps the rules that it began with.
  change: ({ edit }) => edit("change", TRIMS),
  feature({ call, review, approval }) {
    call("skip", "docs", "--reason", "Nothing to say.");
    review();
    approval();
  },
  migrate({ call, done, approval }) {
    call("skip", "migrate.2", "--reason", "It is empty.");
    done("finish");
    approval();
  },
  "plan-and-build"({ edit, done, approval }) {
    edit("build.2", TRIMS);
    done("finish");
    approval();
  },
  refactor: ({ edit }) => edit("refactor", { [source]: refactored }),
  review: ({ review }) => review(),
  signoff: ({ call }) => call("approve", "signoff"),
};

describe.each(Object.entries(TO_THE_END))("the bundled %s", (name, finish) => {
  test("covers its change", () => void finished("bundled-workflows", name));

  test("goes on to its end", () => {
    const steps = opened("bundled-workflows", name);
    finish(steps);
    expect(steps.call("status").state).toBe("done");
    steps.repo.commit(`Finish\n\nTgp-Run: ${steps.run}`);
    expect(verified(steps.repo).runs).toMatchObject([{ run_id: steps.run }]);
  });
});

describe("in a project with its own workflows", () => {
  test.each([
    ...["bugfix", "concern", "no-change", "required-gates", "owners", "merge-point"],
    ...["override", "last-override", "retried", "cancelled-recheck", "rechecked"],
  ])("the finished run with %s covers its change, and nothing else", (name) => {
    const repo = finished("own-workflows", name);
    repo.write({ [source]: "// Unseen\n" }).commit("More");
    refused(repo, ["UNCOVERED"]);
  });

  test.each(["bugfix", "concern"])("the finished %s passes with its commands run again", (name) => {
    verified(finished("own-workflows", name), "--rerun");
  });

  test("a concern that waited is accepted", () => {
    const { repo, run, call } = opened("own-workflows", "concern");
    const { concerns } = call("approve", "recheck");
    expect(concerns).toContainEqual(expect.objectContaining({ accepted_by: expect.stringContaining("Test Person") }));
    expectCovered(repo, run);
  });

  test("a quorum counts the approval that it had", () => {
    const { repo, run } = opened("own-workflows", "quorum");
    const approve = (name) => repo.with({ GIT_AUTHOR_EMAIL: `${name}@example.com` }).tgp("approve", run, "work").json;
    expect(approve("a").error.code).toBe("FORBIDDEN");
    expect(approve("b").state).toBe("done");
    expectCovered(repo, run);
  });

  test("a run at its merge point covers its change, and goes on", () => {
    const { repo, run, done } = opened("own-workflows", "merge-point");
    expectCovered(repo, run);
    expect(done("tag").state).toBe("done");
    expectCovered(repo, run);
  });

  test("a blocked run goes on after a retry", () => {
    const { repo, run, call, edit, approval } = opened("own-workflows", "blocked");
    call("retry", "fix");
    call("next");
    repo.git("checkout", "main", "--", NODE_PROJECT.oldTest);
    repo.write({ "test/network.test.js": null });
    edit("fix", { [source]: fixed });
    approval();
    expectCovered(repo, run);
  });
});
