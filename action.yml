name: Belay check
description: Check .agent files against their Rego policies, and annotate what is wrong
inputs:
  paths:
    description: Files or folders, one to a line
    default: .
  deny-warnings:
    description: Fail on warnings too
    default: "false"
  sarif:
    description: A file to write SARIF to as well, for code scanning
    default: ""
runs:
  using: composite
  steps:
    - id: source
      shell: bash
      run: '"$GITHUB_ACTION_PATH/.ci/action" identify'
    - uses: actions/cache@v4
      with:
        path: ${{ runner.temp }}/belay
        key: belay-${{ runner.os }}-${{ runner.arch }}-${{ steps.source.outputs.hash }}
    # The inputs go by the environment, so that none of their text is read as shell.
    - shell: bash
      env:
        BELAY_PATHS: ${{ inputs.paths }}
        BELAY_DENY_WARNINGS: ${{ inputs.deny-warnings }}
        BELAY_SARIF: ${{ inputs.sarif }}
        BELAY_REF: ${{ github.action_ref }}
        BELAY_REPOSITORY: ${{ github.action_repository }}
        GH_TOKEN: ${{ github.token }}
      run: '"$GITHUB_ACTION_PATH/.ci/action" check'
