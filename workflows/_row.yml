# Builds one row. Third-party code runs here and nowhere else, so the token can only read.
name: (part) Row

on:
  workflow_call:
    inputs:
      <<parts/commit_input.yml>>
      row:
        description: One of the rows that `wheelhouse ci-batch` prints
        type: string
        required: true
    <<parts/proxy_secret.yml>>

permissions:
  contents: read

env:
  COMPONENT: ${{ fromJSON(inputs.row).component }}
  ARCH: ${{ fromJSON(inputs.row).arch }}
  PYTHON: ${{ fromJSON(inputs.row).python }}
  CUDA: ${{ fromJSON(inputs.row).cuda }}
  TORCH: ${{ fromJSON(inputs.row).torch }}
  REVISION: ${{ fromJSON(inputs.row).revision }}
  FINGERPRINT: ${{ fromJSON(inputs.row).fingerprint }}
  OBJECTS: ${{ fromJSON(inputs.row).objects }}

jobs:
  shard:
    name: Shard ${{ matrix.shard }}
    if: ${{ fromJSON(inputs.row).shard_count > 1 }}
    # The build compiles whatever a shard leaves out.
    continue-on-error: true
    strategy:
      fail-fast: false
      matrix:
        shard: ${{ fromJSON(inputs.row).shards }}
    <<parts/row_runner.yml>>
    steps:
      <<parts/prepare_row.yml>>
      <<parts/get_objects.yml>>
      - name: Compile
        env:
          SHARD: ${{ matrix.shard }}/${{ fromJSON(inputs.row).shard_count }}
          <<sibling_token>>
        run: >-
          <<wheelhouse>> build --revision "$REVISION" --fingerprint "$FINGERPRINT" --shard "$SHARD"
          --cache-in "$RUNNER_TEMP/earlier" --cache-out .wheelhouse/objects
          <<sibling_store>><<parts/row_filter.txt>>
      - name: Hand over the objects
        if: ${{ !cancelled() }}
        <<parts/upload_objects.yml>>
          name: shard@${{ fromJSON(inputs.row).id }}@${{ matrix.shard }}

  build:
    name: Build
    needs: shard
    if: ${{ !cancelled() }}
    env:
      ATTEMPTS_LEFT: 3
    <<parts/build_attempt.yml>>

  attempt2:
    name: Attempt 2
    needs: build
    if: ${{ !cancelled() && needs.build.outputs.unfinished }}
    env:
      ATTEMPTS_LEFT: 2
    <<parts/build_attempt.yml>>

  attempt3:
    name: Attempt 3
    needs: attempt2
    if: ${{ !cancelled() && needs.attempt2.outputs.unfinished }}
    env:
      ATTEMPTS_LEFT: 1
    <<parts/build_attempt.yml>>

  attempt4:
    name: Attempt 4
    needs: attempt3
    if: ${{ !cancelled() && needs.attempt3.outputs.unfinished }}
    env:
      ATTEMPTS_LEFT: 0
    <<parts/build_attempt.yml>>
