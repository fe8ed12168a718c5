name: (part) Run # Gets wheelhouse, builds the components, and deploys the index.
on:
  workflow_call:
    inputs: {task: {type: string, required: true}, component: {type: string, default: all}}
    secrets: {proxy: {required: false}<<declared_keys>>}
permissions: {contents: read}
jobs:
  start:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    outputs:
      program: ${{ steps.program.outputs.artifact-id }}
      deploys: ${{ steps.start.outputs.deploys }}
      <<stage_outputs>>
    steps:
      - uses: <<actions/checkout>>
        with: {ref: "${{ github.ref }}", persist-credentials: false}
      <<get_program>>
      - id: program
        uses: <<actions/upload-artifact>>
        <<parts/upload_program.txt>>
      - <<parts/unpack.txt>>
      - id: start
        run: <<wheelhouse>> ci-start "$TASK" --component "$COMPONENT" --stages <<stage_count>>
        env: {TASK: "${{ inputs.task }}", COMPONENT: "${{ inputs.component }}"}
      - <<parts/check.txt>>
  <<program_jobs>>
  <<stage_jobs>>

  index:
    needs: [start, <<stage>>]
    if: ${{ !cancelled() && needs.start.outputs.deploys }}
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    concurrency: pages # A newer job takes the place of one that waits. Each lists all there is.
    permissions: <<to_deploy>>
    <<pages_environment>>
    steps:
      - uses: <<actions/checkout>>
        with: {ref: <<branch>>, persist-credentials: false}
      - uses: <<actions/download-artifact>>
        with: {artifact-ids: "${{ needs.start.outputs.program }}", path: "${{ runner.temp }}"}
      - <<parts/unpack.txt>>
      <<index_steps>>
