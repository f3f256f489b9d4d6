import {
  DISCOUNT,
  DISCOUNT_ASSERTED,
  FAILING_TEST,
  FIX,
  HASTY_FIX,
  NEW_TEST,
  OLD_TEST,
  PROJECT,
  SLIPPED_IN,
  SOURCE,
  WEAKENED_TEST,
} from "../demo/shop.ts";
import { Stage } from "../demo/stage.ts";
import { EXIT, type Handler } from "../reply.ts";

export const handle: Handler<"demo"> = async ({ env }, { keep }, terminal) => {
  const stage = new Stage(env, terminal);
  try {
    const run = fixTheBug(stage);
    proveTheChange(stage);
    addAFeature(stage);
    const kept = keep ? `The repository is in ${stage.folder}. ` : "";
    stage.say(`${kept}To try it on a branch of your own: tgp prove`);
    return terminal.json ? { json: { ok: true, run_id: run, folder: keep ? stage.folder : undefined } } : {};
  } finally {
    if (!keep) stage.remove();
  }
};

function fixTheBug(stage: Stage): string {
  stage.say(
    "A scratch repository holds a shop whose cart ignores quantities. The agent is a script; the commands are real.",
  );
  stage.write(PROJECT);
  stage.git(["init", "-q", "-b", "main"]);
  stage.git(["add", "."]);
  stage.git(["commit", "-qm", "Add the cart"]);
  stage.git(["switch", "-qc", "count-quantities"]);
  stage.tgp("agent", ["start", "bugfix", "--title", "The total ignores quantities"]);
  const run = stage.git(["for-each-ref", "--format=%(refname:lstrip=3)", "refs/tgp/runs"]);
  const report = (task: string, result: string, changed?: string, expected?: number): string =>
    stage.tgp("agent", ["done", run, task, "--result", result, ...(changed ? ["--changed", changed] : [])], expected);

  stage.say("The agent sees only that task. It writes a test, and tgp sees that it loads and fails.");
  stage.write({ [NEW_TEST]: FAILING_TEST });
  report("reproduce", "3 x 250 gives 250, not 750", NEW_TEST);

  stage.say("It makes a hasty fix and claims success. tgp does not take its word.");
  stage.write({ [SOURCE]: HASTY_FIX });
  report("fix", "Fixed. All tests pass.", SOURCE, EXIT.failed);

  stage.say("It takes a shortcut, and edits the old test until the suite is green. tgp runs that test as it stood.");
  stage.write({ [OLD_TEST]: WEAKENED_TEST });
  stage.tgp("agent", ["check", run, "fix", "--changed", SOURCE, "--changed", OLD_TEST]);

  stage.say("A person would be shown that first. The agent puts the test back, and mends its fix.");
  stage.git(["restore", OLD_TEST]);
  stage.write({ [SOURCE]: FIX });
  report("fix", "Each line now adds price times quantity", SOURCE);
  report("approval", "total() never read quantity. One line changed, one test added.");

  stage.say("Only a person can take the last step.");
  stage.tgp("person", ["approve", run, "approval", "--note", "Good test"]);

  stage.say("The whole record is in git, on a ref of its own.");
  stage.git(["log", "--reverse", "--format=%h %s", `tgp/runs/${run}`], "person");
  return run;
}

function proveTheChange(stage: Stage): void {
  stage.say("The work is committed, and CI proves that it is the change that passed.");
  stage.git(["add", "."]);
  stage.git(["commit", "-qm", "Count quantities in the total"], "person");
  stage.tgp("ci", ["verify"]);

  stage.say("Then one line is changed after the gates, in a way that the tests would not notice.");
  stage.write({ [SOURCE]: SLIPPED_IN });
  stage.git(["commit", "-qa", "--amend", "--no-edit", "--no-verify"], "person");
  stage.tgp("ci", ["verify"], EXIT.failed);
}

function addAFeature(stage: Stage): void {
  const prove = ["prove", "--base", "HEAD", "--require-proof"];
  stage.say("Next the agent adds discounts. Its test is green, and fails on the old code, but asserts nothing.");
  stage.write(DISCOUNT);
  stage.tgp("ci", prove, EXIT.failed);

  stage.say("With an assertion, the test is a proof. tgp has broken each new line, and names the one to read.");
  stage.write(DISCOUNT_ASSERTED);
  stage.tgp("ci", prove);
}
