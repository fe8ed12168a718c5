#!/usr/bin/env bash
SCRIPT_DIR="$(dirname "${BASH_SOURCE[0]}")"
# shellcheck source=build_scripts/common.sh
source "$SCRIPT_DIR/common.sh"
export_extra_env

# Without these, the wheel has only apex's Python. extra_env can ask for more, such as APEX_XENTROPY: 1.
export APEX_CPP_EXT=1 APEX_CUDA_EXT=1
# torch reads the GPU list as it is. apex has a default, but not for an empty one.
[[ -n "$TORCH_CUDA_ARCH_LIST" ]] || unset TORCH_CUDA_ARCH_LIST

build_wheel
