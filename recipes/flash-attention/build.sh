#!/usr/bin/env bash
SCRIPT_DIR="$(dirname "${BASH_SOURCE[0]}")"
# shellcheck source=build_scripts/common.sh
source "$SCRIPT_DIR/common.sh"
export_extra_env

# Unless forced to build, setup.py downloads a wheel from the project's releases.
export FLASH_ATTENTION_FORCE_BUILD=TRUE FLASH_ATTENTION_FORCE_CXX11_ABI="$CXX11_ABI"
export_undotted_archs FLASH_ATTN_CUDA_ARCHS
# With its default of 4, each compiler takes up to 9 GB.
export NVCC_THREADS="${NVCC_THREADS:-2}"

# This folder belongs to flash-attn-4, whose files it would overwrite where both are installed.
rm -rf flash_attn/cute

install_build_requirements psutil==7.0.0
build_wheel
