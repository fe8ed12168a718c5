#pragma once

#include <cstdint>
#include <mutex>
#include <string>
#include <vector>

#include "os/descriptor.hpp"
#include "wheel/zip_archive.hpp"

namespace wheelhouse {

struct ZipMember {
  std::string name;
  uint64_t index = 0;
  uint64_t size = 0;
  uint64_t compressed_size = 0;
  uint32_t crc = 0;
  bool is_deflated = false;
  bool is_executable = false;

  bool is_folder() const { return name.ends_with('/'); }
};

/// Reads a zip archive, on any number of threads. Every failure is an Error that names the archive, and so is
/// an archive far beyond any real wheel in members or in expanded size.
class ZipReader {
 public:
  explicit ZipReader(fs::path path);

  const fs::path& path() const { return path_; }
  const std::vector<ZipMember>& members() const { return members_; }
  /// Null if there is none.
  const ZipMember* find(std::string_view name) const;

  /// Checks the member's size and CRC as it goes.
  void stream(const ZipMember& member, const ByteSink& sink) const;
  /// A whole member, which must exist and be of a size that is sane for text.
  std::string read(std::string_view name) const;
  std::string read(const ZipMember& member) const;

 private:
  void require_sane_sizes() const;

  fs::path path_;
  ZipArchive archive_;
  mutable std::mutex archive_mutex_;
  std::vector<ZipMember> members_;
};

}  // namespace wheelhouse
