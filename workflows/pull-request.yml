name: Plan
on:
  pull_request: {branches: [<<branch_pattern>>], paths: <<watched_paths>>}
concurrency: {group: "plan ${{ github.ref }}", cancel-in-progress: true}
jobs:
  plan:
    name: Plan
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    permissions: {contents: read, pull-requests: write}
    steps:
      - uses: <<actions/checkout>>
        with: {persist-credentials: false}
      <<get_program>>
      - <<parts/unpack.txt>>
      - run: <<wheelhouse>> ci-review
        <<reviewer>>
      - <<parts/check.txt>>
