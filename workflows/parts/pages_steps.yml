- run: <<wheelhouse>> index --store "github:$GITHUB_REPOSITORY" --out "$RUNNER_TEMP/site"
  <<writer>>
- id: site
  uses: <<actions/upload-pages-artifact>>
  with: {name: "site-${{ github.run_attempt }}", path: "${{ runner.temp }}/site", retention-days: 14}
- id: deploy
  run: wheelhouse ci-deploy "$ARTIFACT"
  env: {GITHUB_TOKEN: "${{ github.token }}", ARTIFACT: "${{ steps.site.outputs.artifact_id }}"}
