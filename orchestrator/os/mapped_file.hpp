#pragma once

#include <memory>
#include <string_view>

#include "os/descriptor.hpp"

namespace wheelhouse {

/// A file's bytes, read-only and outside the heap. Copies share them, and the file may be closed or removed.
class MappedFile {
 public:
  MappedFile() = default;
  explicit MappedFile(const Descriptor& file);

  std::string_view bytes() const { return {start_.get(), size_}; }

 private:
  std::shared_ptr<char> start_;
  size_t size_ = 0;
};

/// A file that has no name, so that not even a kill leaves it behind. By default it is under TMPDIR.
Descriptor open_nameless_file(const fs::path& chosen_folder = {});

}  // namespace wheelhouse
