jobs:
  run:
    uses: ./.github/workflows/_run.yml <<parts/local_call.txt>>
    permissions: {contents: write, pages: write, id-token: write}
    secrets: {proxy: "${{ secrets.<<proxy_secret>> }}"}
