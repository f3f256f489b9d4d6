name: tgp prove
description: Show which tests prove a pull request, and whether an old test is broken or weakened. Install the project's packages first.
inputs:
  fail-on:
    description: With "broken", a concern is a warning for the reviewer and does not fail the job.
    default: concern
  command:
    description: The test command. By default the one that tgp finds.
    default: ""
outputs:
  ok:
    description: Whether nothing is broken and there is no concern, "true" or "false".
    value: ${{ steps.prove.outputs.ok }}
  proved:
    description: How many tests prove the change.
    value: ${{ steps.prove.outputs.proved }}
runs:
  using: composite
  steps:
    - name: Build tgp
      shell: bash
      run: node "$GITHUB_ACTION_PATH/../../../build.mjs"
    - id: prove
      name: Prove
      shell: bash
      env:
        TGP_FAIL_ON: ${{ inputs.fail-on }}
        TGP_COMMAND: ${{ inputs.command }}
      run: |
        flags=(--fetch --format github "--fail-on=$TGP_FAIL_ON")
        if [ -n "$TGP_COMMAND" ]; then flags+=("--command=$TGP_COMMAND"); fi
        unset TGP_FAIL_ON TGP_COMMAND
        exec node "$GITHUB_ACTION_PATH/../../../bin/tgp.js" prove "${flags[@]}"
