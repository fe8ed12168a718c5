- uses: <<actions/checkout>>
  with: {ref: "${{ github.ref }}", persist-credentials: false}
