<<stage>>:
  name: ${{ matrix.job.name }}
  needs: [<<needs>>]
  if: ${{ !cancelled() && needs.start.outputs.<<stage>> }}
  strategy: {fail-fast: false, matrix: {job: "${{ fromJSON(needs.start.outputs.<<stage>> || '[]') }}"}}
  concurrency: ${{ matrix.job.group }}
  uses: ./.github/workflows/_component.yml <<parts/local_call.txt>>
  permissions: <<to_publish>>
  secrets: {proxy: "${{ secrets.proxy }}"<<passed_keys>>}
  with: {job: "${{ toJSON(matrix.job) }}", program: "${{ needs.start.outputs.program }}"}
