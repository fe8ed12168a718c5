#!/usr/bin/env bash
SCRIPT_DIR="$(dirname "${BASH_SOURCE[0]}")"
# shellcheck source=build_scripts/common.sh
source "$SCRIPT_DIR/common.sh"
export_extra_env

# setup.py names its own targets, sm_90a and sm_100f, and by default gives each nvcc 32 threads.
export NVCC_THREADS="${NVCC_THREADS:-2}"
ensure_cuda_cccl_include_path

build_wheel
# It always appends the commit, by which pip would rank builds alphabetically.
strip_wheel_local_version
