#pragma once

#include <memory>
#include <string_view>

#include "os/descriptor.hpp"

namespace wheelhouse {

class Lease;

/// An exclusive lock between processes, which ends when its holder dies. On a file system that machines
/// share, it holds between those too.
class FileLock {
 public:
  /// Creates the file and its folders. If it has to wait, it says that another process is using `subject`.
  FileLock(const fs::path& file, std::string_view subject);

 private:
  Descriptor descriptor_;
  std::shared_ptr<Lease> lease_;
};

}  // namespace wheelhouse
