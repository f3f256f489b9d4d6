id: feature
title: Build a feature
description: A plan that a person approves, code with tests, docs, a review that can send it back, and final approval.

params:
  details: { description: "What is wanted, if the run's title does not say it all" }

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
  - id: plan
    title: Plan the feature
    description: >-
      Read the code that the requested feature (see the run's title) will touch. Then write a short plan: the
      behaviour as a numbered list of requirements that a test can check, the files that you will change, what you
      will leave out, and any question or risk, with the answer that you propose. Change no file, now or while you
      wait. {{details}}
    done_when: A person approves. Your result is the plan that they read.
    gates:
      - *no-change
      - { type: manual, label: a person approves, prompt: "Is this the right thing to build, and the right way?" }

  - id: implement
    title: Build it, with tests
    description: >-
      Build what the approved plan says and no more, in the style of the code around it. Add a test for each
      requirement, edge cases and errors included, that would fail without your code. Do not weaken other tests or the
      way they run. Run `{{commands.test}}`.

      The plan: {{tasks.plan.result}}
    done_when: The whole suite passes, and your result says what you built and where it departs from the plan.
    gates:
      - type: diff_touches
        label: code other than tests changed
        paths: ["**", "!{{test_files}}"]
      - type: diff_touches
        label: a test file changed
        hint: Add tests in a file that matches test_files of the project's config.
        paths: ["{{test_files}}"]
      - *claims
      - { <<: *no-skips, hold: false } # Each later task has its own, and the last one holds.
      - *lint
      - *tests

  - id: docs
    title: Document it
    description: >-
      Update what users read (README, manual, help text, changelog) wherever the feature makes it wrong or incomplete.
      Describe how things are now, and try each example that you add. If there is nothing to update, skip this task
      and say what you looked at.
    done_when: A user could find and use the feature from the docs alone.
    skippable: true
    gates:
      - type: diff_touches
        label: a file changed
        hint: Update the docs, or skip this task and say why none need it.
        paths: ["**"]
      - *claims
      - { <<: *no-skips, hold: false }
      - *lint
      - *tests

  - id: review
    title: Review the change
    description: >-
      Read the whole change as a reviewer who did not write it, and change no file. Give one finding for each
      requirement of the approved plan: met only if the code does it and a test shows it. Look also for bugs,
      unhandled errors, unsafe input, weakened tests and wrong docs. List under blocking whatever must change, with
      file and reason. Approve only if nothing blocks and every finding is met. Otherwise the work goes back with your
      list, which is a good outcome too.

      The plan: {{tasks.plan.result}}
    done_when: Your report has approved, blocking and findings, and they agree.
    rework: implement
    gates:
      - *no-change
      - { type: verdict_consistent, label: the verdict agrees with its findings }

  - id: approval
    title: Ask for approval
    description: >-
      Write for the person who will decide on the change: what it does, how to try it, where it departs from the plan,
      and what you are unsure of. Change no file, now or while you wait.
    done_when: A person approves. Your result is the summary that they read.
    rework: implement
    gates:
      - *no-change
      - *no-skips
      - { type: manual, label: a person approves, prompt: "Is the feature as planned, and fit to merge?" }
