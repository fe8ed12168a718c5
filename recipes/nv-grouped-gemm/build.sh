#!/usr/bin/env bash
SCRIPT_DIR="$(dirname "${BASH_SOURCE[0]}")"
# shellcheck source=build_scripts/common.sh
source "$SCRIPT_DIR/common.sh"
export_extra_env

# Unless forced to build, setup.py downloads a wheel from the project's releases.
export GROUPED_GEMM_FORCE_BUILD=TRUE GROUPED_GEMM_FORCE_CXX11_ABI="$CXX11_ABI"

build_wheel
