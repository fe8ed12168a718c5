#!/usr/bin/env bash
SCRIPT_DIR="$(dirname "${BASH_SOURCE[0]}")"
# shellcheck source=build_scripts/common.sh
source "$SCRIPT_DIR/common.sh"
export_extra_env

options=(
  # Without this, the wheel is for the CPU alone.
  GGML_CUDA=ON
  # The wheel must not depend on the builder's CPU, or on libraries that it happens to have.
  GGML_NATIVE=OFF GGML_CUDA_NCCL=OFF LLAMA_OPENSSL=OFF
)
[[ -z "$TORCH_CUDA_ARCH_LIST" ]] || options+=("CMAKE_CUDA_ARCHITECTURES=$(arch_list_for_cmake)")
# CMAKE_ARGS in extra_env comes last, and so wins.
export CMAKE_ARGS="${options[*]/#/-D} ${CMAKE_ARGS:-}"

install_build_requirements cmake==3.31.10 scikit-build-core==1.2.1
build_wheel
