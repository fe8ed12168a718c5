#pragma once

#include <cstdint>
#include <string_view>

namespace wheelhouse {

constexpr uint64_t kSmallestPage = 4096;

/// What a file's program headers ask of the loader.
struct ElfSegments {
  /// The loader that a program names. Empty for a library.
  std::string_view interpreter;
  bool is_program = false;
  bool has_executable_stack = false;
  /// The largest size of a memory page with which it can be mapped.
  uint64_t largest_page = UINT64_MAX;
  /// Whether each segment declares an alignment of whole pages, and keeps to it.
  bool keeps_declared_alignment = true;
  /// How many bytes of thread-local data must fit in the block that a process sets aside when it starts.
  uint64_t static_tls = 0;
  /// 2 to 4 if it is marked as needing x86-64-v2 to x86-64-v4, and else 0.
  int x86_level = 0;

  /// For a 64-bit little-endian file. Damage is an Error.
  static ElfSegments read(std::string_view bytes);
};

}  // namespace wheelhouse
