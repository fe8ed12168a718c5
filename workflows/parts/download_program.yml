- env: {URL: <<release_url>>, SHA256: <<release_sha256>>}
  run: |
    curl --fail --silent --show-error --location --retry 5 --retry-all-errors --output "$RUNNER_TEMP/wheelhouse.tar" "$URL"
    echo "$SHA256  $RUNNER_TEMP/wheelhouse.tar" | sha256sum --check
