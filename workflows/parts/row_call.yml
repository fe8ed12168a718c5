uses: ./.github/workflows/_row.yml <<parts/local_call.txt>>
secrets: {proxy: "${{ secrets.proxy }}"<<passed_read_keys>>}
with: {row: "${{ toJSON(matrix.row) }}", commit: "${{ needs.plan.outputs.commit }}"}
