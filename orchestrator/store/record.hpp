#pragma once

#include <compare>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "audit/report.hpp"
#include "matrix/row.hpp"
#include "store/fingerprint.hpp"
#include "wheel/name.hpp"

namespace wheelhouse {

/// The place in the index that a row fills, from one build to the next.
struct Slot {
  std::string component;
  CpuArch arch;
  PythonVersion python;
  /// A half that is empty stands for every CUDA, or every torch.
  Stack stack;

  static Slot of(const Row& row) {
    return of(row.component, row.target.arch, row.target.python, row.target.stack());
  }
  static Slot of(const Component& component, CpuArch arch, PythonVersion python, const Stack& stack);

  /// Whether some index tree shows both this slot and that stack.
  bool overlaps(const Stack& other) const;
  auto operator<=>(const Slot&) const = default;
};

/// Which of a row's inputs a record has. The values are stored.
enum class InputCoverage {
  /// Those of versions.yaml: another tool built the wheels.
  settings = 0,
  /// Also the source, the patches, and the scripts that the builder sources, each hashed whole.
  sourced_scripts = 1,
  /// Also every other file that the builder names.
  named_files = 2,
};

/// The CRC-32 of each file that a wheel installs, by its path from site-packages.
using FileChecksums = std::map<std::string, uint32_t>;

struct RecordedWheel {
  WheelName name;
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
  /// Those nearest the top, which is where two packages meet. Older records have none.
  FileChecksums files;
};

/// A build's wheels were installed through an index, and these modules imported.
struct ImportCheck {
  std::vector<std::string> modules;
  /// The CUDA driver that the imports saw: "real", "stub", or empty if they had no need of one.
  std::string driver;
};

/// The key in Record::toolchain.
constexpr const char* kBuiltBy = "built_by";

/// One build of one row: what went in, and what came out.
struct Record {
  Slot slot;
  /// Counts a slot's publications from 1, so the highest is the current one. 0 until it is published.
  uint64_t serial = 0;
  Fingerprint fingerprint;
  Inputs inputs;
  InputCoverage coverage = InputCoverage::named_files;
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
  std::vector<WheelName> wheel_names() const;
  /// The other tool that built the wheels. Empty if wheelhouse did.
  std::string built_by() const { return toolchain.contains(kBuiltBy) ? toolchain.at(kBuiltBy) : ""; }
};

/// For Record::stacks.
std::vector<Stack> stacks_of(const Config& config);

bool is_record_name(std::string_view file_name);
/// As WheelName::package, without the cost of parsing the rest of the name.
std::string package_of(std::string_view wheel_name);

/// Without its .dist-info folder. What lands outside site-packages is under ".data/".
FileChecksums installed_files(const fs::path& wheel);

/// Measures a wheel for its record.
RecordedWheel describe_wheel(const fs::path& wheel, AuditSummary audit);

std::string format_record(const Record& record);

/// A damaged record, or one of a newer format, is an Error that names `place`. Unknown keys are passed over.
Record parse_record(std::string_view text, std::string_view place);

}  // namespace wheelhouse
