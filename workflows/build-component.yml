name: Build <<component>>
on:
  push: {branches: [<<branch_pattern>>], paths: <<watched_paths>>}
  workflow_dispatch:
    inputs:
      <<parts/choices.yml>>
      publish: {description: "If off, or on another branch, every chosen row is built as a trial", type: boolean, default: true}
<<parts/call.yml>>
    with: {task: update, component: '<<component>>'}
