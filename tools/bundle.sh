#!/usr/bin/env bash
# usage: bundle.sh PROGRAM ARCHIVE
# Packs the program with the libraries that it uses, for machines that have only a glibc as new as this one's.
set -euo pipefail

stage="$(mktemp --directory)"
trap 'rm -rf "$stage"' EXIT
install -D "$1" "$stage/wheelhouse/bin/wheelhouse"
"$(dirname "${BASH_SOURCE[0]}")/copy_libraries.sh" "$1" "$stage/wheelhouse"
tar --create --auto-compress --file "$2" --directory "$stage" wheelhouse
