#!/usr/bin/env bash
SCRIPT_DIR="$(dirname "${BASH_SOURCE[0]}")"
# shellcheck source=build_scripts/common.sh
source "$SCRIPT_DIR/common.sh"
export_extra_env

# cuDNN, NCCL and the driver stub come with the toolkit, because of requires_cudnn.
export NVTE_FRAMEWORK=pytorch NVTE_NO_LOCAL_VERSION=1
export_undotted_archs NVTE_CUDA_ARCHS
ensure_cuda_cccl_include_path

install_build_requirements cmake==3.31.10 pybind11==3.0.1
build_wheel
