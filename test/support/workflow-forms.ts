// Every way to write a workflow. The parser and the JSON Schema must both accept each.
export const ACCEPTED_FORMS = {
  stages: `
stages:
  - title: Named
    tasks: [{ id: a, gate: manual }]
  - [{ gate: manual }, { gates: [manual] }]
  - { title: Alone, gate: manual }
`,
  gates: `
tasks:
  - gates:
      - { type: file_exists, path: a, min_bytes: 1, hint: h, hold: true }
      - { gate: file_exists, hint: h, config: { min_bytes: 1, path: a, hold: true } }
      - artifacts_exist
      - { gate: artifacts_exist }
      - { gate: command_passes, config: { argv: [sleep, 1] }, hold: ["src/**"] }
      - { type: json_has_keys, path: a.json, keys: [a.b], equals: { a.b: 1, c: null } }
`,
  scalars: `
params:
  version: 1.10
  agent: { default: 007, choices: [007, 8] }
  dry: false
  note:
settings:
tasks:
  - id: 1
    title: 2024
    description:
    max_attempts: "4"
    when: { param: version, equals: 1.10 }
    gates:
      - { type: command, run: true }
      - { type: result_matches, pattern: 1.50 }
`,
  anchors: `
x-test: &test { type: command, run: "{{commands.test}}" }
tasks:
  - gate: *test
  - gate: { expect_exit: nonzero, <<: *test }
`,
  references: `
id: release.v2
params:
  workdir: { default: "{{tmp}}/{{site}}/{{run_id}}" }
  site: { required: true, description: Site, pattern: "[a-z]+" }
settings: { max_attempts: 5, stop_on_fail: false, lease_s: 0.5, max_report_errors: 2 }
tasks:
  - id: build
    description: "{{ params.site }} {{tgp_home}} {{workdir}} {{test_files}}"
    outputs: [size]
    allow: [push]
    gates:
      - git_clean
      - { type: diff_within, allow: ["src/**", "!{{test_files}}"] }
  - id: review
    done_when: "{{tasks.build.result}} {{tasks.build.outputs.size}}"
    max_attempts: 1
    skippable: true
    when: { output: build.size, equals: 3 }
    rework: build
    gates: [verdict_consistent, { type: unchanged_since, task: build }]
`,
};
