name: Daily update
on:
  schedule: [{cron: "17 2 * * *"}]
  workflow_dispatch:
<<parts/call.yml>>
    with: {task: update}
    if: github.ref_name == <<branch>>
