#pragma once

#include <optional>

#include "launcher/compile_command.hpp"
#include "launcher/device_step.hpp"
#include "os/process.hpp"
#include "os/temporary_folder.hpp"

namespace wheelhouse {

/// One run of a compiler. Where that is an nvcc and a call that we fully understand, nvcc still does all that
/// it would, but runs our cicc and ptxas, which cache each GPU's share of the work. Any other runs as it is.
class StepwiseNvcc {
 public:
  StepwiseNvcc(const CompileCommand& command, const LaunchSettings& settings);

  const Process& process() const { return process_; }
  /// Nothing if the compiler runs as it is.
  const std::optional<StepContext>& context() const { return context_; }

  /// After a successful run. `name` is the source's.
  void finish(const std::string& name) const;
  bool reused_a_step() const;

 private:
  std::vector<DeviceStep> steps() const;

  const CompileCommand& command_;
  const LaunchSettings& settings_;
  Process process_;
  std::optional<TemporaryFolder> folder_;
  std::optional<StepContext> context_;
};

}  // namespace wheelhouse
