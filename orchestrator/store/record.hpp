#pragma once

#include <compare>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "audit/report.hpp"
#include "matrix/row.hpp"

namespace wheelhouse {

/// The place in the index that a row fills, from one build to the next.
struct Slot {
  std::string component;
  std::string arch;
  std::string python;
  /// A half that is empty stands for every CUDA, or every torch.
  Stack stack;

  static Slot of(const Row& row);

  /// Whether some index tree shows both this slot and that stack.
  bool overlaps(const Stack& other) const;
  auto operator<=>(const Slot&) const = default;
};

/// Everything that decides a wheel's content, by the names that `plan` reports.
using Inputs = std::map<std::string, std::string>;

struct RecordedWheel {
  std::string name;
  /// The release that holds it, which need not be the record's own. Empty until it is published.
  std::string release;
  std::string sha256;
  uint64_t size = 0;
  /// Before any retagging.
  std::string built_sha256;
  std::string metadata_sha256;
  std::string requires_python;
  std::string upload_time;
  AuditSummary audit;
};

/// A build's wheels were installed through an index, and these modules imported.
struct ImportCheck {
  std::vector<std::string> modules;
  /// The CUDA driver that the imports saw: "real", "stub", or empty if they had no need of one.
  std::string driver;
};

/// One build of one row: what went in, and what came out.
struct Record {
  Slot slot;
  /// Counts a slot's publications from 1, so the highest is the current one. 0 until it is published.
  uint64_t serial = 0;
  std::string fingerprint;
  Inputs inputs;
  std::string ref;
  std::string origin;
  /// Empty unless the source is git.
  std::string commit;
  std::map<std::string, std::string> toolchain;
  std::string build_time;
  std::string publish_time;
  /// The index's trees at that time, the default first.
  std::vector<Stack> stacks;
  std::vector<RecordedWheel> wheels;
  /// Nothing until the check has passed.
  std::optional<ImportCheck> import_check;

  /// Its name in a release.
  std::string file_name() const;
  std::vector<std::string> wheel_names() const;
};

/// For Record::stacks.
std::vector<Stack> stacks_of(const Config& config);

bool is_record_name(std::string_view file_name);
/// As WheelName::package, without the cost of parsing the rest of the name.
std::string package_of(std::string_view wheel_name);

/// Measures a wheel for its record.
RecordedWheel describe_wheel(const fs::path& wheel, AuditSummary audit);

}  // namespace wheelhouse
