- env: {URL: <<program_url>>, REF: <<program_ref>>}
  run: >-
    cd "$(mktemp -d)" && git init -q && git fetch -q --depth 1 -- "${URL:?set github.program.url in versions.yaml}" "${REF:-HEAD}"
    && git checkout -q FETCH_HEAD && ./dev bundle "$RUNNER_TEMP/wheelhouse.tar"
