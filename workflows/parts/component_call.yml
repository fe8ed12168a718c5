needs: <<needs>>
if: ${{ !cancelled() && needs.program.outputs.artifact<<condition>> }}
uses: ./.github/workflows/_component.yml <<parts/local_call.txt>>
permissions:
  contents: write # for the job that publishes, and no other
secrets:
  proxy: ${{ secrets.<<proxy_secret>> }}
