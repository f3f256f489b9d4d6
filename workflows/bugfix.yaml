id: bugfix
title: Fix a bug
description: A test that the engine sees fail, the fix with that test untouched, and a person's approval.

params:
  details: { description: "What goes wrong and what should happen, if the run's title does not say it all" }

x-gates:
  tests: &tests
    type: command
    label: tests pass
    run: "{{commands.test}}"
    timeout_s: 1800
  lint: &lint
    type: command
    label: lint passes
    run: "{{commands.lint}}"
    timeout_s: 1800
  claims: &claims
    type: diff_matches_claims
    label: the report names every changed file
  no-skips: &no-skips
    type: diff_forbids
    label: no test is newly skipped or focused
    hint: Let every test run. If one cannot pass, report the task as failed and say why.
    paths: ["{{test_files}}", "**/*.rs"]
    pattern: '\b(it|test|describe|suite|context|t|this)(\.\w+)?\.(skip|skipIf|only|todo|fixme)\b|^\s*([xf](it|describe|context)|xtest|skip|pending)[ (]\s*[\x22\x27`]|\b(it|test|describe|suite)\(.{0,200}[{,]\s*(skip|only|todo)\s*:|^\s*(skip|only): *true\b|@(unittest\.)?(skip|expectedFailure)|\bpytest\.(mark\.)?(skip|xfail)|\b([sS]kipTest|markTestSkipped|XCTSkip|GTEST_SKIP)|\.Skip(f|Now)\(|\b[tb]\.Skip\(|(#\[ignore|@Disabled|@Ignore|\[Ignore)\b|\bSkip *= *\x22'
  no-change: &no-change
    type: diff_size
    label: no file changes
    hint: This step changes no file. Undo the edits made since the last one.
    max_files: 0

tasks:
  - id: reproduce
    title: Reproduce the bug in a test
    description: >-
      Find the cause of the bug that you were asked to fix (see the run's title), and write the smallest test that
      shows it. Assert the right behaviour, so that the test fails today because of the bug, not from a typo or a
      missing import. Run `{{commands.test}}` and read the failure. Change only test files, and leave the bug in
      place. The files that you change are frozen afterwards, so finish them now. {{details}}
    done_when: The new test fails for the right reason, and your result quotes the failure.
    gates:
      - type: diff_touches
        label: a test file changed
        hint: Add the test in a file that matches test_files of the project's config.
        paths: ["{{test_files}}"]
      - type: diff_within
        label: only test files changed
        hint: Undo your other edits. The test must be seen to fail while the bug is still there.
        allow: ["{{test_files}}"]
      - *claims
      - { <<: *no-skips, hold: false } # The next task's takes over.
      - *lint
      - <<: *tests
        label: tests fail
        hint: The suite must run your test, and the test must fail. If there is no such bug, report the task as failed.
        expect_exit: nonzero

  - id: fix
    title: Fix the cause
    description: >-
      Make the failing test pass by fixing the cause of the bug, for every input and not only the test's. Keep the
      change small and in the style of the code around it. Leave that test's files as they are, and do not weaken
      other tests or the way they run. Run `{{commands.test}}`. If the test itself is wrong, report this task as
      failed, with tgp's `fail`, and say why. {{details}}
    done_when: The whole suite passes, and your result names the cause and the fix.
    gates:
      - type: unchanged_since
        label: the failing test is untouched
        hint: Put those files back as they were when the test failed, and change the code instead.
        task: reproduce
      - type: diff_touches
        label: code other than tests changed
        paths: ["**", "!{{test_files}}"]
      - *claims
      - *no-skips
      - *lint
      - *tests

  - id: approval
    title: Ask for approval
    description: >-
      Read your whole change once more, then write for the person who will decide on it: what was wrong, why, what you
      changed, and what else it could affect. Say plainly what you are unsure of. Change no file, now or while you
      wait.
    done_when: A person approves. Your result is the summary that they read.
    rework: fix
    gates:
      - *no-change
      - type: manual
        label: a person approves
        prompt: Does the test show the bug, and does the fix mend its cause?
