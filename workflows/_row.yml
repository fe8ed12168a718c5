name: (part) Row # Third-party code runs here and nowhere else, so the token can only read.
on:
  workflow_call:
    inputs: {row: {type: string, required: true}, commit: {type: string, required: true}}
    secrets: {proxy: {required: false}<<declared_read_keys>>}
permissions: {contents: read}
env: {ROW: "${{ inputs.row }}"}
jobs:
  shard:
    if: ${{ fromJSON(inputs.row).shard_count > 1 }}
    continue-on-error: true # The build compiles whatever a shard leaves out.
    strategy: {fail-fast: false, matrix: {shard: "${{ fromJSON(inputs.row).shards }}"}}
    env: {SHARD: "${{ matrix.shard }}"}
    runs-on: &runner ${{ fromJSON(inputs.row).runs_on }}
    timeout-minutes: &limit ${{ fromJSON(inputs.row).timeout_minutes }}
    steps: &steps
      - uses: <<actions/checkout>>
        with: {ref: "${{ inputs.commit }}", persist-credentials: false}
      - uses: <<actions/download-artifact>>
        env: &proxy {https_proxy: "${{ runner.environment == 'self-hosted' && secrets.proxy || '' }}"}
        with: {name: "wheelhouse-${{ runner.arch }}", path: "${{ runner.temp }}"}
      - <<parts/unpack.txt>>
      - id: row
        run: <<wheelhouse>> ci-prepare "$ROW" "$GITHUB_JOB$SHARD"
      - uses: <<actions/cache/restore>>
        env: *proxy
        with: {path: .wheelhouse/objects, key: "${{ steps.row.outputs.cache }}"}
      - uses: <<actions/download-artifact>>
        env: *proxy
        continue-on-error: true
        with: {pattern: "${{ steps.row.outputs.earlier }}", path: "${{ runner.temp }}/earlier"}
      - id: build
        run: <<wheelhouse>> ci-build "$ROW" "$GITHUB_JOB$SHARD"
        <<builder>>
        continue-on-error: ${{ env.ACT == 'true' }} # Unlike GitHub, act ends a run when a called workflow fails.
      - uses: <<actions/upload-artifact>>
        if: ${{ always() && steps.build.outputs.result }} # The wheels, or else the log, even at the time limit.
        env: *proxy
        with: {name: "${{ steps.build.outputs.result }}", path: "${{ steps.build.outputs.folder }}", <<parts/as_is.txt>>}
      - uses: <<actions/upload-artifact>>
        if: ${{ !cancelled() && steps.build.outputs.objects }}
        env: *proxy
        continue-on-error: true
        with: {name: "${{ steps.build.outputs.objects }}", path: .wheelhouse/objects, <<parts/as_is.txt>>}
      - uses: <<actions/cache/save>>
        if: ${{ !cancelled() && steps.build.outputs.cache }}
        env: *proxy
        with: {path: .wheelhouse/objects, key: "${{ steps.build.outputs.cache }}"}

  attempt1: # A build that runs out of time goes on in the next job.
    needs: shard
    if: ${{ !cancelled() }}
    runs-on: *runner
    timeout-minutes: *limit
    outputs: &outputs {unfinished: "${{ steps.build.outputs.unfinished }}"}
    steps: *steps
  <<further_attempts>>
