<<parts/row_runner.yml>>
outputs:
  unfinished: ${{ steps.build.outputs.unfinished }}
steps:
  <<parts/prepare_row.yml>>
  <<parts/get_objects.yml>>
  - name: Fetch the objects of the shards
    if: ${{ fromJSON(inputs.row).shard_count > 1 }}
    <<parts/download_objects.yml>>
      pattern: shard@${{ fromJSON(inputs.row).id }}@*
      path: ${{ runner.temp }}/earlier
  - name: Fetch the objects of the last attempt
    <<parts/download_objects.yml>>
      pattern: objects@${{ fromJSON(inputs.row).id }}
      path: ${{ runner.temp }}/earlier
  - id: build
    name: Build
    <<sibling_environment>>
    run: |
      status=0
      <<wheelhouse>> build --revision "$REVISION" --fingerprint "$FINGERPRINT" --out "$RUNNER_TEMP/built" \
        --cache-in "$RUNNER_TEMP/earlier" --cache-out .wheelhouse/objects \
        <<sibling_store>><<parts/row_filter.txt>> || status=$?
      if [ -n "$(ls -A .wheelhouse/objects)" ]; then
        echo "has_objects=true" >>"$GITHUB_OUTPUT"
      fi
      # 75 is a build that ran out of time while it was making progress.
      if [ "$status" = 75 ] && [ "$ATTEMPTS_LEFT" -gt 0 ]; then
        echo "unfinished=true" >>"$GITHUB_OUTPUT"
        status=0
      fi
      exit "$status"
  - name: Hand over the wheels
    if: ${{ !steps.build.outputs.unfinished }}
    uses: <<actions/upload-artifact>>
    <<parts/proxy_environment.yml>>
    with:
      name: wheels@${{ env.COMPONENT }}@${{ fromJSON(inputs.row).id }}
      path: ${{ runner.temp }}/built
      if-no-files-found: error
      compression-level: 0
      overwrite: true
      retention-days: 14
  - name: Hand over the objects
    if: ${{ !cancelled() && steps.build.outputs.has_objects }}
    <<parts/upload_objects.yml>>
      name: objects@${{ fromJSON(inputs.row).id }}
  # One entry for all Pythons, and none while the row goes on, as a repository has only 10 GB.
  - name: Keep the objects for later runs
    if: >-
      ${{ !cancelled() && steps.build.outputs.has_objects && !steps.build.outputs.unfinished
      && !fromJSON(inputs.row).follows }}
    uses: <<actions/cache/save>>
    continue-on-error: true
    <<parts/proxy_environment.yml>>
    with:
      path: .wheelhouse/objects
      key: objects@${{ env.OBJECTS }}@${{ github.run_id }}-${{ github.run_attempt }}
  - name: Keep the log
    if: ${{ !success() }}
    uses: <<actions/upload-artifact>>
    <<parts/proxy_environment.yml>>
    with:
      name: log@${{ fromJSON(inputs.row).id }}
      path: <<log_folder>>
      include-hidden-files: true
      if-no-files-found: ignore
      overwrite: true
