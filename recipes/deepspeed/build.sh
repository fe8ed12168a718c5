#!/usr/bin/env bash
SCRIPT_DIR="$(dirname "${BASH_SOURCE[0]}")"
# shellcheck source=build_scripts/common.sh
source "$SCRIPT_DIR/common.sh"
export_extra_env

# Where it sees no GPU, setup.py builds for the CPU alone.
export DS_ACCELERATOR=cuda DS_ENABLE_NINJA=1

# The ops that training uses most. extra_env can turn one off, or ask for more, such as DS_BUILD_TRANSFORMER: 1.
# DeepSpeed compiles any other op when it is first used. The CPU optimizers are left to that, as they are compiled
# with -march=native and would crash on a machine with an older CPU than the builder's.
for op in FUSED_ADAM FUSED_LAMB FUSED_LION QUANTIZER; do
  switch="DS_BUILD_$op"
  export "$switch=${!switch:-1}"
done

# setup.py imports the package's own builders, which need these.
install_build_requirements numpy==2.2.6 psutil==7.0.0 py-cpuinfo==9.0.0
build_wheel
