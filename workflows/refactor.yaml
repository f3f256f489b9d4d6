id: refactor
title: Refactor
description: The tests pass before and after, and no test file changes in between.

params:
  details: { description: "What to restructure and why, if the run's title does not say it all" }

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
  - id: baseline
    title: Check the starting point
    description: >-
      Read the code that you were asked to refactor (see the run's title), and the tests that exercise it. Run
      `{{commands.test}}`. Change no file. If the suite fails, or would not notice this code breaking, report the task
      as failed, with tgp's `fail`, and say what is needed first. {{details}}
    done_when: The suite passes as it is, and your result names the tests that cover this code.
    gates:
      - <<: *no-change
        hint: The suite must be seen to pass before anything changes. Undo your edits.
      - <<: *tests
        hint: Do not mend it here. Report the task as failed, and say what is broken.

  - id: refactor
    title: Restructure the code
    description: >-
      Make the requested change (see the run's title) in small steps, running `{{commands.test}}` as you go. Behaviour
      stays exactly as it is: the same public interface, results, errors and side effects. Change no test file, nor
      the way tests run. If you find a bug, leave it and name it in your result. {{details}}
    done_when: The same tests pass, and your result says what moved and why behaviour is unchanged.
    gates:
      - { type: diff_touches, label: a file changed, paths: ["**"] }
      - type: diff_within
        label: no test file changed
        hint: Put the tests back. If they can only pass when edited, behaviour has changed.
        deny: ["{{test_files}}"]
        hold: true
      - *claims
      - *no-skips
      - *lint
      - *tests
