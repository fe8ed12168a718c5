name: (part) Component # Plans, builds and publishes the rows of one component.
on:
  workflow_call:
    inputs: {job: {type: string, required: true}, program: {type: string, required: true}}
    secrets: {proxy: {required: false}<<declared_keys>>}
permissions: {contents: read}
env: {JOB: "${{ inputs.job }}"}
jobs:
  plan:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    outputs:
      commit: ${{ steps.checkout.outputs.commit }}
      rows: ${{ steps.plan.outputs.rows }}
      followers: ${{ steps.plan.outputs.followers }}
    steps:
      - id: checkout # The branch as it is now: a run that waited must not bring back older wheels.
        uses: <<actions/checkout>>
        with: {ref: "${{ github.ref }}", persist-credentials: false}
      - uses: <<actions/download-artifact>>
        with: &program {artifact-ids: "${{ inputs.program }}", path: "${{ runner.temp }}"} # A builder could reuse its name.
      - <<parts/unpack.txt>>
      - id: plan
        run: <<wheelhouse>> ci-rows "$JOB"
        <<reader>>

  rows:
    name: ${{ matrix.row.id }}
    needs: plan
    if: ${{ !cancelled() && needs.plan.outputs.rows }}
    strategy: {fail-fast: false, matrix: {row: "${{ fromJSON(needs.plan.outputs.rows || '[]') }}"}}
    <<parts/row_call.yml>>

  followers: # Rows for a further Python wait, and then compile only what includes Python's headers.
    name: ${{ matrix.row.id }}
    needs: [plan, rows]
    if: ${{ !cancelled() && needs.plan.outputs.followers }}
    strategy: {fail-fast: false, matrix: {row: "${{ fromJSON(needs.plan.outputs.followers || '[]') }}"}}
    <<parts/row_call.yml>>

  publish: # Even if nothing was built: a row may have returned to an earlier build.
    needs: [plan, rows, followers]
    if: ${{ !cancelled() && fromJSON(inputs.job).publishes && needs.plan.outputs.commit }}
    runs-on: ubuntu-24.04
    timeout-minutes: 180
    permissions: <<to_publish>> # It runs none of a wheel's code.
    steps:
      - uses: <<actions/checkout>>
        with: {ref: "${{ needs.plan.outputs.commit }}", persist-credentials: false}
      - uses: <<actions/download-artifact>>
        with: *program
      - <<parts/unpack.txt>>
      - uses: <<actions/download-artifact>>
        with: {pattern: "wheels@${{ fromJSON(inputs.job).component }}@*", merge-multiple: true, path: "${{ runner.temp }}/built"}
      - run: <<wheelhouse>> ci-publish "$JOB" --from "$RUNNER_TEMP/built"
        <<writer>>
