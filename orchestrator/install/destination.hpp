#pragma once

#include "doctor/local_environment.hpp"

namespace wheelhouse {

/// The environment that gets the packages. It has a CPython, a torch with CUDA, and GPUs to build for.
class Destination {
 public:
  /// As in InstallRequest. If anything is lacking, the Error says what to do.
  Destination(const std::string& python, const GpuList& gpu_archs);

  const LocalEnvironment& here() const { return here_; }
  const Interpreter& python() const { return *here_.python; }
  const InstalledTorch& torch() const { return *here_.torch(); }
  const GpuList& gpus() const { return gpus_; }
  /// For people: "Python 3.12, torch 2.11.0+cu130, CUDA 13.0, GPU 9.0".
  std::string describe() const;

  /// With their dependencies. torch stays as it is.
  void install(const std::vector<fs::path>& wheels) const;
  /// An Error unless it loads. One that asks for a GPU where there is none is a warning.
  void import_module(const std::string& module) const;

 private:
  LocalEnvironment here_;
  GpuList gpus_;
};

}  // namespace wheelhouse
