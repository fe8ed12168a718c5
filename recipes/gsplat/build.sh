#!/usr/bin/env bash
SCRIPT_DIR="$(dirname "${BASH_SOURCE[0]}")"
# shellcheck source=build_scripts/common.sh
source "$SCRIPT_DIR/common.sh"
export_extra_env

# Its C++ files include CUDA's C++ headers.
ensure_cuda_cccl_include_path

build_wheel
