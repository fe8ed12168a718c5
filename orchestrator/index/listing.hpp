#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "audit/report.hpp"
#include "config/stack.hpp"
#include "os/error.hpp"

namespace wheelhouse {

/// What a wheel's record says of it.
struct WheelOrigin {
  std::string component;
  std::string ref;
  /// Empty unless the source is git.
  std::string commit;
  /// Full versions. Empty if the wheel does not depend on one.
  std::string cuda;
  std::string torch;
  std::optional<bool> cxx11_abi;
  /// False for a wheel that is not adopted yet, of which little else is known.
  bool audited = false;
  /// As in its audit.
  std::vector<std::string> gpu_archs;
  std::vector<std::string> ptx_archs;
  std::string glibc;
  HostNeeds host;
};

/// A wheel as the index shows it.
struct ListedWheel {
  std::string file_name;
  std::string sha256;
  uint64_t size = 0;
  std::string upload_time;
  /// Empty if the wheel declares none.
  std::string requires_python;
  std::string metadata_sha256;
  /// The reason, which may be empty, if it is withdrawn.
  std::optional<std::string> yanked;

  /// Exactly one of these is set: a file for the site to hold, a way to download one, or the address of one
  /// that is served elsewhere, with its metadata beside it.
  fs::path local_file;
  std::function<void(const fs::path&)> download;
  std::string url;

  /// Null for a wheel that has no record.
  std::shared_ptr<const WheelOrigin> origin;
};

/// All that a site shows. No tree has a file name twice.
struct Listing {
  /// What simple/ shows.
  std::vector<ListedWheel> default_tree;
  /// Unknown for a plain folder of wheels, which has no other trees.
  std::optional<Stack> default_stack;
  std::map<Stack, std::vector<ListedWheel>> trees;
};

}  // namespace wheelhouse
