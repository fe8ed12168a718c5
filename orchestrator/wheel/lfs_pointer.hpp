#pragma once

#include <cstdint>
#include <string_view>

namespace wheelhouse {

// A pointer is the text that git has in place of a file which Git LFS keeps.

constexpr uint64_t kLargestLfsPointer = 1024;

inline bool is_lfs_pointer(std::string_view bytes) {
  return bytes.starts_with("version https://git-lfs.github.com/spec/v1") &&
         bytes.substr(0, kLargestLfsPointer).find("\noid sha256:") != std::string_view::npos;
}

}  // namespace wheelhouse
