# shellcheck shell=bash
# What builders share. Editing a function rebuilds the rows that use it. Comments and new functions rebuild none.
set -euo pipefail

# Exports the entries of EXTRA_ENV, so that a builder also runs by hand from the values of a `matrix` row.
export_extra_env() {
  local exports
  exports="$(python - <<'PYTHON'
import json, os, shlex
for name, value in json.loads(os.environ.get("EXTRA_ENV") or "{}").items():
    # JSON has respelt a TRUE or a 3.10, which wheelhouse exported as it was typed.
    text = value if isinstance(value, str) else os.environ.get(name, json.dumps(value))
    print("export", shlex.quote(f"{name}={text}"))
PYTHON
  )"
  eval "$exports"
}

# Installs into the row's own environment, which no other row sees.
install_build_requirements() {
  pip install --quiet "$@"
}

# Builds the current folder into dist/, against the row's torch and not one that pip would fetch. Without
# --verbose, pip would hold back the compilers' progress.
build_wheel() {
  CMAKE_BUILD_PARALLEL_LEVEL="$MAX_JOBS" \
    pip wheel --verbose --no-build-isolation --no-deps --wheel-dir dist "$@" .
}

# Prints the row's GPU list as CMAKE_CUDA_ARCHITECTURES wants it: "8.0 9.0a+PTX" gives "80-real;90a".
arch_list_for_cmake() {
  local arch archs converted=()
  IFS=';, ' read -ra archs <<<"${TORCH_CUDA_ARCH_LIST//./}"
  for arch in "${archs[@]}"; do
    case "$arch" in
      '') ;;
      *+PTX) converted+=("${arch%+PTX}") ;;
      *) converted+=("$arch-real") ;;
    esac
  done
  (IFS=';' && echo "${converted[*]}")
}

# Prints a GPU list, by default the row's, as bare numbers: "8.0 9.0a+PTX" gives "80;90a".
arch_list_strip_dots() {
  local list="${1-$TORCH_CUDA_ARCH_LIST}" archs
  list="${list//./}"
  read -ra archs <<<"${list//[;,]/ }"
  (IFS=';' && echo "${archs[*]%+PTX}")
}

# Exports those numbers under the given name. Without a GPU list, the project keeps its own default.
export_undotted_archs() {
  if [[ -n "$TORCH_CUDA_ARCH_LIST" ]]; then
    export "$1=${!1:-$(arch_list_strip_dots "$TORCH_CUDA_ARCH_LIST")}"
  fi
}

# CUDA 13 moved CUB, Thrust and libcu++ into a folder that nvcc searches and the C++ compiler does not.
ensure_cuda_cccl_include_path() {
  if [[ -d "$CUDA_HOME/include/cccl" ]]; then
    export CPATH="$CUDA_HOME/include/cccl${CPATH:+:$CPATH}"
  fi
}

# Repacks each dist/NAME-1.0+LABEL-*.whl as version 1.0. Renaming is not enough: pip compares METADATA.
strip_wheel_local_version() {
  local wheel scratch unpacked stem folder
  for wheel in dist/*+*.whl; do
    [[ -f "$wheel" ]] || continue
    scratch="$(mktemp -d "$PWD/repack.XXXXXX")"
    python -m wheel unpack --dest "$scratch" "$wheel"
    unpacked="$(echo "$scratch"/*)"
    stem="${unpacked##*/}"
    # The description below the headers may have such a line too.
    sed -i -E '1,/^$/ s/^(Version: [^+]*)\+.*/\1/' "$unpacked/$stem.dist-info/METADATA"
    for folder in "$unpacked/$stem".*; do
      mv "$folder" "$unpacked/${stem%%+*}.${folder##*.}"
    done
    python -m wheel pack --dest-dir dist "$unpacked"
    rm -r "$wheel" "$scratch"
  done
}
