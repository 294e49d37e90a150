name: dogged check
description: Checks the links in documents, and shows the bad ones as annotations
branding: {icon: link, color: blue}
inputs:
  args:
    description: The arguments of dogged check. Quotes work as in a shell, and nothing is expanded
    default: .
  working-directory:
    description: The folder to run in, where the config file is looked for
    default: .
runs:
  using: composite
  steps:
    - name: Name the source of this version
      id: source
      shell: bash
      working-directory: ${{ github.action_path }}
      run: echo "digest=$(find ./*.go go.* cli cmd internal python -type f -print0 | sort -z | xargs -0 cat | git hash-object --stdin)" >>"$GITHUB_OUTPUT"
    - uses: actions/cache@v4
      id: program
      with:
        path: ${{ runner.temp }}/dogged-bin
        key: dogged-bin-${{ runner.os }}-${{ runner.arch }}-${{ steps.source.outputs.digest }}
    - uses: actions/setup-go@v6
      if: steps.program.outputs.cache-hit != 'true'
      with:
        go-version-file: ${{ github.action_path }}/go.mod
        cache: false
    - name: Build dogged
      if: steps.program.outputs.cache-hit != 'true'
      shell: bash
      working-directory: ${{ github.action_path }}
      run: CGO_ENABLED=0 go build -o "$RUNNER_TEMP/dogged-bin/" ./cmd/dogged
    # A cache cannot be changed, so each run saves its own and starts from the newest.
    - uses: actions/cache/restore@v4
      id: memory
      with:
        path: ${{ runner.temp }}/dogged-store
        key: dogged-check-${{ github.job }}-${{ github.run_id }}-${{ github.run_attempt }}
        restore-keys: dogged-check-
    - name: Check the links
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        ARGS: ${{ inputs.args }}
      run: |
        mkdir -p "$RUNNER_TEMP/dogged-store"
        xargs printf '%s\0' <<<"$ARGS" >"$RUNNER_TEMP/dogged-args"
        args=()
        while IFS= read -r -d '' arg; do [ -z "$arg" ] || args+=("$arg"); done <"$RUNNER_TEMP/dogged-args"
        "$RUNNER_TEMP/dogged-bin/dogged" check --store "$RUNNER_TEMP/dogged-store" --format github "${args[@]}"
    # What worked is worth remembering most of all when the check has failed.
    - uses: actions/cache/save@v4
      if: always()
      with:
        path: ${{ runner.temp }}/dogged-store
        key: ${{ steps.memory.outputs.cache-primary-key }}
