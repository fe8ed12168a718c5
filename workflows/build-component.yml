name: Build <<component>>

on:
  push:
    branches: [<<branch_pattern>>]
    paths:
      <<watched_paths>>
  workflow_dispatch:
    inputs:
      <<parts/choices.yml>>
      publish:
        description: Publish what is missing. If off, or on another branch, build all chosen rows as a trial
        type: boolean
        default: true

permissions: {}

jobs:
  <<parts/programs_job.yml>>

  <<earlier_stages>>
  component:
    name: '<<component>>'
    <<parts/component_call.yml>>
    # A second run waits, and then finds the first one's wheels published. Only a run that would do the
    # same work takes the place of one that waits.
    concurrency:
      group: >-
        <<component>>
        ${{ inputs.arch || 'all' }} ${{ inputs.python || 'all' }} ${{ inputs.cuda || 'all' }} ${{ inputs.torch || 'all' }}
        ${{ (<<parts/publishes.txt>>) && 'publish' || github.run_id }}
      cancel-in-progress: false
    with:
      program: ${{ needs.program.outputs.artifact }}
      component: '<<component>>'
      arch: ${{ inputs.arch }}
      python: ${{ inputs.python }}
      cuda: ${{ inputs.cuda }}
      torch: ${{ inputs.torch }}
      publish: ${{ <<parts/publishes.txt>> }}

  index:
    needs: [program, component]
    if: ${{ !cancelled() && needs.program.outputs.artifact && (<<parts/publishes.txt>>) }}
    <<parts/index_job.yml>>

  <<parts/check_job.yml>>
