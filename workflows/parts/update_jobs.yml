<<earlier_stages>>
<<parts/stage_job.yml>>

index:
  needs: [program, component]
  if: ${{ !cancelled() && needs.program.outputs.artifact }}
  <<parts/index_job.yml>>

<<parts/check_job.yml>>
