# shellcheck shell=bash
# Installs what ./dev needs on Debian 12 or Ubuntu 24.04, and says what it installs.

TOOLS="$PWD/build/tools/bin"

install_system_packages() {
  if ! command -v dpkg-query >/dev/null; then
    [[ -f build/build.ninja ]] ||
      echo "dev: no dpkg here; install the equivalents of tools/packages.txt yourself" >&2
    return
  fi
  local package missing=() as_root=()
  while read -r package; do
    [[ "$(dpkg-query --show --showformat '${db:Status-Status}\n' "$package" 2>/dev/null)" == installed* ]] ||
      missing+=("$package")
  done < <(grep '^[a-z]' "${1:-tools/packages.txt}")
  ((${#missing[@]})) || return 0

  echo "dev: installing with apt: ${missing[*]}" >&2
  if ((EUID != 0)); then
    if ! command -v sudo >/dev/null; then
      echo "dev: that needs root, and there is no sudo; ask for those packages to be installed" >&2
      exit 1
    fi
    as_root=(sudo)
  fi
  local apt=("${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq -o Acquire::Retries=3)
  "${apt[@]}" update >&2
  "${apt[@]}" install --yes --no-install-recommends "${missing[@]}" >/dev/null
}

# Installs tools/requirements/$1.txt into build/tools, unless that very list is there already.
install_python_tools() {
  local list="tools/requirements/$1.txt" installed="build/tools/$1.installed"
  if [[ ! -x "$TOOLS/uv" ]]; then
    install_system_packages
    echo "dev: installing uv into build/tools" >&2
    # The distribution's Python is the one whose headers and venv module were just installed.
    PATH="/usr/bin:$PATH" python3 -m venv --clear build/tools
    "$TOOLS/python" -m pip install --quiet --disable-pip-version-check \
      "$(grep '^uv==' tools/requirements/test.txt)" >&2
  fi
  cmp --silent "$list" "$installed" && return
  echo "dev: installing into build/tools: $(grep '^[a-z]' "$list" | xargs)" >&2
  # uv reads neither pip's index setting nor, unless asked, the system's certificates.
  local index="${UV_DEFAULT_INDEX:-${UV_INDEX_URL:-${PIP_INDEX_URL:-}}}"
  index="${index:-$("$TOOLS/python" -m pip config get global.index-url 2>/dev/null || true)}"
  "$TOOLS/uv" pip install --quiet --compile-bytecode --system-certs --python "$TOOLS/python" \
    ${index:+--default-index "$index"} --requirements "$list" >&2
  cp "$list" "$installed"
}

# usage: install_conda_program PACKAGE VERSION [PROGRAM]
# Installs a program from conda-forge, with the client that wheelhouse itself uses. The Python packages of these
# programs would download them from GitHub. conda-forge may lack them for another CPU; their tests then skip.
install_conda_program() {
  local name="${3:-$1}" folder="$PWD/build/$1-$2"
  [[ "$(uname -m)" == x86_64 && "$(readlink "$TOOLS/$name")" != "$folder/bin/$name" ]] || return 0
  echo "dev: installing $name $2 into build/" >&2
  "$TOOLS/python" orchestrator/host/conda_client.py "$folder" build/conda-downloads "$1=$2" >/dev/null
  ln -sfn "$folder/bin/$name" "$TOOLS/$name"
}

install_s3_server() {
  install_conda_program minio-server 2025.01.20.14.49.07 minio
}

# Installed as usual, these packages would start daemons that listen on every interface, now and at each boot. So they
# are only unpacked, for tests that start them in a namespace with nothing but loopback. That takes root.
install_slurm() {
  [[ ! -d build/slurm ]] && ((EUID == 0)) && command -v dpkg-query >/dev/null || return 0
  install_system_packages <(printf '%s\n' iproute2 libreadline-dev slurm-wlm-basic-plugins)
  echo "dev: unpacking Slurm into build/slurm" >&2
  local package download=(apt-get -qq -o APT::Sandbox::User=root download munge slurm-client slurmctld slurmd)
  rm -rf build/slurm.new && mkdir -p build/slurm.new
  (cd build/slurm.new && { "${download[@]}" 2>/dev/null || { apt-get -qq update && "${download[@]}"; }; }) >&2
  for package in build/slurm.new/*.deb; do
    dpkg-deb --extract "$package" build/slurm.new
  done
  mv build/slurm.new build/slurm
}

# Ubuntu has Chromium only as a snap. There the tests take a Chrome or Chromium on PATH, or skip.
install_chromium() {
  if grep --quiet --no-messages '^ID=debian$' /etc/os-release; then
    install_system_packages <(echo chromium-headless-shell)
  fi
}
