name: Weekly sweep # It builds every row, and skips the jobs that can write.
on:
  schedule: [{cron: "43 3 * * 1"}]
  workflow_dispatch:
    inputs:
      <<parts/choices.yml>>
concurrency: weekly sweep
<<parts/call.yml>>
    with: {task: sweep}
