// Makes docs/schemas/prove.schema.json.

const text = (description) => ({ type: "string", description });
const integer = (description) => ({ type: "integer", description });
const oneOf = (values, description) => ({ enum: values, description });
const list = (description, items = { type: "string" }) => ({ type: "array", description, items });

/** A later tgp may add keys, so only the tests ask for a strict schema. A key that ends in "?" may be missing. */
export function proveJsonSchema({ isStrict = false } = {}) {
  const object = (keys) => ({
    type: "object",
    properties: Object.fromEntries(Object.entries(keys).map(([key, value]) => [key.replace("?", ""), value])),
    required: Object.keys(keys).filter((key) => !key.endsWith("?")),
    ...(isStrict && { additionalProperties: false }),
  });
  const place = {
    "file?": text("From the repository's root."),
    "line?": integer("In the new version of the file, from 1."),
  };
  const how = oneOf(["assertion", "error", "did_not_load", "timed_out"], "How the test failed.");

  const report = object({
    ok: { type: "boolean", description: "Whether the call passed, and so exits 0." },
    fail_on: oneOf(["concern", "broken"], "With broken, a concern leaves ok true."),
    proved: list("The tests that fail on the old code and pass on the new."),
    broken: list("The tests that the change makes fail."),
    already_failing: list("The tests that fail with and without the change."),
    flaky: list("The tests that both passed and failed on the same files."),
    concerns: list(
      "What a person should look at.",
      object({
        kind: text("Such as test_changed, test_removed or unverified. A later tgp may add kinds."),
        item: text("The test, file or command that it is about."),
        note: text("What was seen."),
        ...place,
        "output?": text("What the tests printed."),
      }),
    ),
    "no_proof?": text("Why no test proves the change, if none does."),
    "unproved?": text("The same, where --require-proof was given."),
    tests: list(
      "The tests of the four lists again, at most 1000 of each.",
      object({
        result: oneOf(["broken", "proved", "already_failing", "flaky"], "The list that it is in."),
        test: text("Its name, with the groups around it."),
        "group?": text("The test function, where this is one of its cases."),
        ...place,
        "how?": how,
        note: text("What was seen."),
      }),
    ),
    failures: list(
      "How the broken tests and the proving ones failed, at most 100 of each.",
      object({
        test: text("Its name, with the groups around it."),
        ...place,
        on: oneOf(["new", "old"], "The code that it failed on."),
        "how?": how,
        message: text("The runner's message."),
      }),
    ),
    test_files: list("The changed files that were taken as tests."),
    not_proofs: list(
      "The tests that fail on the old code, and yet prove nothing.",
      object({ test: text("Its name."), file: text("From the repository's root."), note: text("Why.") }),
    ),
    untested: list(
      "The changed lines that were broken on purpose, and that no test noticed.",
      object({ file: text("From the repository's root."), line: integer("From 1."), note: text("What was tried.") }),
    ),
    unjudged: list(
      "Changed code that tgp cannot read or break.",
      object({ file: text("From the repository's root."), note: text("Why.") }),
    ),
    statements: object({
      noticed: integer("The changed statements in which a test notices a mistake."),
      untested: integer("Those in which none does."),
      not_tried: integer("Those whose mutant did not build, or was not reached in time."),
      by_old_tests: integer("Of those that are noticed, how many by tests from before the change."),
    }),
    not_run: list("Those of them that declare tests, and that the command did not run."),
    passed: integer("How many tests pass on the new code."),
    runner: {
      type: ["string", "null"],
      description: "The runners that reported. Null where only exit codes could be read.",
    },
    command: text("The test command."),
    command_from: text("Where it came from: --command, the config, or a file of the project."),
    passed_over: list(
      "The commands that were tried before it.",
      object({ command: text("The command."), why: text("Why it would not do.") }),
    ),
    base: { type: ["string", "null"], description: "The commit of the old code. Null in a repository with no commit." },
    warnings: list("What else you should know. None fails the call."),
  });
  const refusal = {
    ...object({
      error: {
        ...object({
          code: text("Such as TESTS_CANNOT_RUN."),
          message: text("The cause."),
          hint: text("What to do next."),
        }),
        additionalProperties: true,
      },
    }),
    additionalProperties: true,
  };
  return {
    $schema: "http://json-schema.org/draft-07/schema#",
    title: "The output of tgp prove --json",
    description: "A report, or an error where tgp could not judge.",
    oneOf: [report, refusal],
  };
}
