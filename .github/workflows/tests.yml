# The linters and tests of wheelhouse itself. Each week, also those that are too long for a push.
name: Tests

on:
  push:
    branches: [main]
  pull_request:
  schedule:
    - cron: "29 1 * * 6"
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: tests ${{ github.event_name }} ${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  test:
    name: Lint and test
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - &checkout
        uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false
      - name: Allow the tests their own namespaces
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: .ci/run

  long:
    name: ./dev test ${{ matrix.option }}
    if: github.event_name == 'schedule' || github.event_name == 'workflow_dispatch'
    strategy:
      fail-fast: false
      matrix:
        option: [--full, --real]
    runs-on: ubuntu-24.04
    timeout-minutes: 360
    # ./dev compilers takes its libraries for arm64 from Debian's mirror.
    container:
      image: debian:12 # zizmor: ignore[unpinned-images] the tests are to meet Debian as it is today
      options: --privileged --volume /usr/local/lib/android:/unused/android --volume /usr/share/dotnet:/unused/dotnet
    steps:
      - name: Make room for the toolchains, and install git
        run: |
          rm -rf /unused/*/*
          apt-get update && apt-get install --yes --no-install-recommends ca-certificates git
      - *checkout
      - run: git config --global --add safe.directory "$PWD" && ./dev test "$OPTION"
        env:
          OPTION: ${{ matrix.option }}
