#!/usr/bin/env bash
SCRIPT_DIR="$(dirname "${BASH_SOURCE[0]}")"
# shellcheck source=build_scripts/common.sh
source "$SCRIPT_DIR/common.sh"
export_extra_env

# Nothing is compiled here: the kernels are in two wheels that flashinfer publishes itself.
index="${FLASHINFER_WHEEL_INDEX:-https://flashinfer.ai/whl}"
IFS=. read -r cuda_major cuda_minor _ <<<"$CUDA_VERSION"
cuda="cu$cuda_major$cuda_minor"
# A source release has no version.txt, and its ref is its version.
version="$REF"
[[ ! -f version.txt ]] || version="$(<version.txt)"

rehost() {
  pip download --progress-bar off --no-deps --only-binary :all: --dest dist --index-url "$1" "$2"
}

rehost "$index/$cuda" "flashinfer-jit-cache==$version+$cuda"

# The other two wheels fit every CPU, so one row makes them for all.
if [[ "$TARGET_ARCH" == x86_64 ]]; then
  rehost "$index" "flashinfer-cubin==$version"
  install_build_requirements apache-tvm-ffi==0.1.11
  build_wheel
fi
