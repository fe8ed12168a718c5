# Releases wheelhouse itself, in the form that `wheelhouse workflows --pin TAG` looks for.
name: Release wheelhouse

on:
  push:
    tags: ["wheelhouse-v[0-9]*"]

permissions: {}

jobs:
  bundle:
    strategy:
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 45
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false
      - run: ./dev bundle "wheelhouse-$(uname -m).tar.gz"
      - uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: ${{ matrix.runner }}
          path: wheelhouse-*.tar.gz
          if-no-files-found: error
          retention-days: 14

  release:
    needs: bundle
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    permissions:
      contents: write # to make the release
    steps:
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          merge-multiple: true
      - run: |
          sha256sum wheelhouse-*.tar.gz >SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --verify-tag --generate-notes \
            wheelhouse-*.tar.gz SHA256SUMS
        env:
          GH_TOKEN: ${{ github.token }}
