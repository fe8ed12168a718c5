#include "jobs/built.hpp"

#include <algorithm>

#include "os/atomic_file.hpp"
#include "os/files.hpp"
#include "os/sha256.hpp"
#include "store/record.hpp"
#include "wheel/metadata.hpp"

namespace wheelhouse {
namespace {

constexpr const char* kRecordFile = "build.json";

}  // namespace

std::optional<Built> Built::read(const fs::path& folder) {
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
      AtomicFile copy(folder / wheel.name.text());
      stream_file(from / wheel.name.text(), [&](std::string_view piece) { copy.write(piece); });
      copy.commit();
    }
  }
  write_file_atomically(folder / kRecordFile, format_record(record));
  return {folder, record};
}

std::vector<fs::path> Built::wheels() const {
  return collect(record.wheels, [&](const RecordedWheel& wheel) { return folder / wheel.name.text(); });
}

std::vector<std::string> Built::required_packages() const {
  std::vector<std::string> packages;
  for (const fs::path& wheel : wheels()) {
    std::ranges::move(wheelhouse::required_packages(wheel), std::back_inserter(packages));
  }
  return packages;
}

void Built::require_unchanged() const {
  for (const RecordedWheel& wheel : record.wheels) {
    if (sha256_of_file(folder / wheel.name.text()) != wheel.sha256) {
      throw Error(
          "{} has changed since it was built and audited: its sha256 is not the recorded one. Build it again",
          display_path(folder / wheel.name.text()));
    }
  }
}

fs::path default_built_folder(const Config& config) { return config.state_folder() / "built"; }

}  // namespace wheelhouse
