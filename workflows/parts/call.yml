jobs:
  run:
    uses: ./.github/workflows/_run.yml <<parts/local_call.txt>>
    permissions: <<to_deploy>>
    secrets: {proxy: "${{ secrets.<<proxy_secret>> }}"<<passed_keys>>}
