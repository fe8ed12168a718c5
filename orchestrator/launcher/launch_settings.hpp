#pragma once

#include <cstdint>
#include <string>

#include "launcher/shard.hpp"
#include "os/environment.hpp"
#include "wheel/gpu_arch.hpp"

namespace wheelhouse {

/// What one build tells its launchers. It goes through a file, as build systems may clear the environment.
struct LaunchSettings {
  /// The row's own folder, absolute. It holds the checkout, as source/.
  fs::path work;
  /// The user's cache folder, and the component's part of it.
  fs::path cache;
  fs::path store;
  /// The installed packages of all rows of a stack and Python, and of this row alone.
  fs::path shared_packages;
  fs::path own_packages;
  /// The versions of torch and the compilers. Objects are shared only where this is the same.
  std::string toolchain;
  int cores = 1;
  /// In bytes, for all compilers together. 0 leaves it to max_jobs.
  uint64_t memory = 0;
  Shard shard;
  /// The row's GPU list, and its keys of these names.
  GpuList gpus;
  bool enforce_arch_list = false;
  PtxSources ptx_from;
  /// `ptx_from` is not applied, but compared with what nvcc makes without it.
  bool compares_ptx = false;
  /// False if the builder's environment tells ccache to reuse nothing.
  bool reuses_steps = true;

  /// Where the launchers of this build meet.
  fs::path folder() const { return work / "launcher"; }
  /// Holds c++ and its like, and comes first on the builder's PATH.
  fs::path shims() const { return folder() / "bin"; }
  /// Holds a cicc and a ptxas, which nvcc is made to call in place of its own.
  fs::path device_tools() const { return folder() / "device"; }

  /// Reads the settings that `install` left in `work`.
  static LaunchSettings load(const fs::path& work);
  /// Makes `folder()` afresh, and sets the variables that put the launcher in front of a builder's compilers.
  void install(Environment& environment) const;
};

/// The first arguments by which the program knows that it is the launcher, or is called back by ccache or
/// nvcc.
constexpr std::string_view kLaunchCommand = "launch-compiler";
constexpr std::string_view kAdmitCommand = "admit-compiler";
constexpr std::string_view kDeviceStepCommand = "run-device-step";

}  // namespace wheelhouse
