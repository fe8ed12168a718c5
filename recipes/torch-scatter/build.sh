#!/usr/bin/env bash
SCRIPT_DIR="$(dirname "${BASH_SOURCE[0]}")"
# shellcheck source=build_scripts/common.sh
source "$SCRIPT_DIR/common.sh"
export_extra_env

# Where it sees no GPU, setup.py builds for the CPU alone. The CUDA libraries hold the CPU's kernels too, and the
# package prefers them, so a second set for the CPU would never be loaded.
export FORCE_ONLY_CUDA=1

build_wheel
