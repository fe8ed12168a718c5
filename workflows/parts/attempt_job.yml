attempt<<attempt>>:
  needs: attempt<<earlier_attempt>>
  if: ${{ !cancelled() && needs.attempt<<earlier_attempt>>.outputs.unfinished == 'true' }}
  runs-on: *runner
  timeout-minutes: *limit
  outputs: *outputs
  steps: *steps
