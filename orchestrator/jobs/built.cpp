#include "jobs/built.hpp"

#include <algorithm>

#include "os/atomic_file.hpp"
#include "os/files.hpp"
#include "os/sha256.hpp"
#include "os/text.hpp"
#include "store/record_format.hpp"

namespace wheelhouse {
namespace {

constexpr const char* kRecordFile = "build.json";

}  // namespace

std::optional<Built> Built::find(const fs::path& parent, const Row& row) {
  const fs::path folder = parent / row.id();
  const auto text = read_file_if_present(folder / kRecordFile);
  if (!text) {
    return std::nullopt;
  }
  return Built{folder, parse_record(*text, display_path(folder / kRecordFile))};
}

Built Built::save(const fs::path& parent, const Row& row, const Record& record, const fs::path& from) {
  const fs::path folder = parent / row.id();
  make_folders(folder);
  if (!fs::equivalent(folder, from)) {
    remove_tree(folder / kRecordFile);
    for (const fs::path& file : list_folder(folder)) {
      if (file.extension() == ".whl" || AtomicFile::is_partial(file)) {
        remove_tree(file);
      }
    }
    for (const RecordedWheel& wheel : record.wheels) {
      AtomicFile copy(folder / wheel.name);
      stream_file(from / wheel.name, [&](std::string_view piece) { copy.write(piece); });
      copy.commit();
    }
  }
  write_file_atomically(folder / kRecordFile, format_record(record));
  return {folder, record};
}

std::vector<fs::path> Built::wheels() const {
  std::vector<fs::path> paths(record.wheels.size());
  std::ranges::transform(record.wheels, paths.begin(),
                         [&](const RecordedWheel& wheel) { return folder / wheel.name; });
  return paths;
}

void Built::require_unchanged() const {
  for (const RecordedWheel& wheel : record.wheels) {
    if (sha256_of_file(folder / wheel.name) != wheel.sha256) {
      throw Error(
          "{} has changed since it was built and audited: its sha256 is not the recorded one. Build it again",
          display_path(folder / wheel.name));
    }
  }
}

fs::path default_built_folder(const Config& config) { return config.state_folder() / "built"; }

void require_up_to_date(const std::vector<std::string>& changes) {
  if (!changes.empty()) {
    throw Error("its build is out of date ({}); build it again", join(changes, "; "));
  }
}

}  // namespace wheelhouse
