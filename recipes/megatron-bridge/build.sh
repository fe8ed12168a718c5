#!/usr/bin/env bash
SCRIPT_DIR="$(dirname "${BASH_SOURCE[0]}")"
# shellcheck source=build_scripts/common.sh
source "$SCRIPT_DIR/common.sh"
export_extra_env

# Otherwise the commit is appended to the version.
export NO_VCS_VERSION=1

# It asks for setuptools below 80. It also asks for torch and pybind11, but compiles nothing.
install_build_requirements setuptools==79.0.1
# The wheel is the same whichever Python makes it.
build_wheel --ignore-requires-python
