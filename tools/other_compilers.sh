#!/usr/bin/env bash
# Builds the program and the kernels with other compilers, with warnings as errors. For aarch64 it also runs the
# unit tests, under qemu. It needs Debian, whose mirror also has the libraries for arm64.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
# shellcheck source=tools/install.sh
source tools/install.sh

OTHERS="$PWD/build/other-compilers"

configure() {
  local name="$1"
  shift
  cmake --preset default -B "$OTHERS/$name" --log-level=WARNING "$@"
}

build() {
  local name="$1"
  shift
  cmake --build "$OTHERS/$name" --parallel "${JOBS:-$(nproc)}" --target "$@" -- -k 0
}

# conda-forge's GCC, on this machine's headers and libraries.
check_gcc() {
  local prefix="$OTHERS/gcc$1-prefix" triplet=x86_64-linux-gnu
  [[ -x "$prefix/bin/x86_64-conda-linux-gnu-g++" ]] ||
    "$TOOLS/python" orchestrator/host/conda_client.py "$prefix" "$OTHERS/downloads" "gxx_impl_linux-64=$1" >/dev/null
  configure "gcc$1" -DCMAKE_CXX_COMPILER="$prefix/bin/x86_64-conda-linux-gnu-g++" -DCMAKE_LIBRARY_ARCHITECTURE=$triplet \
    -DCMAKE_CXX_FLAGS="--sysroot=/ -idirafter /usr/include/$triplet -B/usr/lib/$triplet" \
    -DCMAKE_EXE_LINKER_FLAGS="-Wl,-rpath-link,/usr/lib/$triplet"
  build "gcc$1" wheelhouse wheelhouse_kernels
}

check_clang() {
  install_system_packages <(echo clang-16)
  configure clang -DCMAKE_CXX_COMPILER=clang++-16
  build clang wheelhouse wheelhouse_kernels
}

# Unpacks the libraries of tools/packages.txt for arm64, and installs none of them.
make_arm64_root() {
  local root="$1" state="$OTHERS/apt" package
  mkdir -p "$state/lists/partial" "$state/archives/partial" "$root.new"
  touch "$state/status"
  local apt=(apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o "Dir::State=$state"
    -o "Dir::State::status=$state/status" -o "Dir::Cache=$state" -o Debug::NoLocking=1)
  "${apt[@]}" update
  grep -E '^(lib|nlohmann)' tools/packages.txt |
    xargs "${apt[@]}" install --yes --download-only --no-install-recommends libstdc++6 libc6-dev
  for package in "$state"/archives/*.deb; do
    dpkg-deb --extract "$package" "$root.new"
  done
  find "$root.new" -type l -lname '/*' -printf '%l\0%p\0' |
    xargs -0 -n 2 sh -c "ln -sfn \"$root\$0\" \"\$1\""
  mv "$root.new" "$root"
}

check_aarch64() {
  local root="$OTHERS/arm64-root"
  install_system_packages <(printf '%s\n' g++-aarch64-linux-gnu qemu-user)
  [[ -d "$root" ]] || make_arm64_root "$root"
  export PKG_CONFIG_SYSROOT_DIR="$root" PKG_CONFIG_LIBDIR="$root/usr/lib/aarch64-linux-gnu/pkgconfig:$root/usr/share/pkgconfig"
  configure aarch64 -DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSTEM_PROCESSOR=aarch64 -DCMAKE_SYSROOT="$root" \
    -DCMAKE_CXX_COMPILER=aarch64-linux-gnu-g++ -DCMAKE_FIND_ROOT_PATH_MODE_PROGRAM=NEVER \
    -DCMAKE_CROSSCOMPILING_EMULATOR="qemu-aarch64;-L;$root"
  build aarch64 all
  # Under qemu, LeakSanitizer cannot stop the threads, and a test cannot start its own program again.
  ASAN_OPTIONS=detect_leaks=0 GTEST_FILTER=-HttpDeathTest.AnInterruptStopsATransfer \
    ctest --test-dir "$OTHERS/aarch64" --label-regex unit --parallel "$(nproc)" --output-on-failure
}

install_system_packages
install_python_tools test
(($#)) || set -- gcc13 gcc14 clang aarch64
for name in "$@"; do
  case "$name" in
    gcc*) check_gcc "${name#gcc}" ;;
    clang) check_clang ;;
    aarch64) (check_aarch64) ;;
    *) echo "dev: there is no check '$name'; choose from gcc13, gcc14, clang and aarch64" >&2 && exit 2 ;;
  esac
done
