#include "index/conflicts.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "audit/findings.hpp"
#include "os/text.hpp"
#include "wheel/metadata.hpp"

namespace wheelhouse {
namespace {

struct CurrentWheel {
  const Slot* slot;
  const RecordedWheel* wheel;
  std::string package;
};

std::vector<CurrentWheel> current_wheels(const Config& config, const Catalog& catalog) {
  std::set<Slot> slots;
  for (const Row& row : all_rows(config)) {
    slots.insert(Slot::of(row));
  }
  std::vector<CurrentWheel> wheels;
  for (const Record& record : catalog.records()) {
    if (!slots.contains(record.slot) || !catalog.is_current(record)) {
      continue;
    }
    for (const RecordedWheel& wheel : record.wheels) {
      const YankNote* yank = catalog.find_yank(wheel.release, wheel.name.text());
      if (catalog.find_wheel(wheel) != nullptr && (yank == nullptr || !yank->reason)) {
        wheels.push_back({&record.slot, &wheel, wheel.name.package()});
      }
    }
  }
  return wheels;
}

bool install_together(const CurrentWheel& one, const CurrentWheel& other) {
  const auto fits = [](const CurrentWheel& wheel, const Slot& slot) {
    return wheel.wheel->name.fits_arch(slot.arch) && wheel.wheel->name.fits_python(slot.python);
  };
  return one.package != other.package && one.slot->overlaps(other.slot->stack) &&
         (fits(one, *other.slot) || fits(other, *one.slot));
}

FileChecksums files_of(const RecordedWheel& wheel, const Catalog& catalog, FileLists lists) try {
  const fs::path& file = catalog.find_wheel(wheel)->local_file;
  return lists == FileLists::whole && !file.empty() ? installed_files(file) : wheel.files;
} catch (const Error&) {
  // The check of its hash says that it is damaged.
  return wheel.files;
}

std::string describe_owner(const CurrentWheel& wheel) {
  const std::string& component = wheel.slot->component;
  return wheel.package == component ? component : fmt::format("{} (of {})", wheel.package, component);
}

std::vector<std::string> shared_paths(const std::vector<CurrentWheel>& wheels, const Catalog& catalog,
                                      FileLists lists) {
  // By path, and then by package, so that a package's many wheels are not compared with each other.
  using Copies = std::vector<std::pair<const CurrentWheel*, uint32_t>>;
  std::map<std::string, std::map<std::string_view, Copies>> owners;
  for (const CurrentWheel& wheel : wheels) {
    for (const auto& [path, checksum] : files_of(*wheel.wheel, catalog, lists)) {
      owners[path][wheel.package].emplace_back(&wheel, checksum);
    }
  }
  std::map<std::string, std::vector<std::string>> paths_by_pair;
  for (const auto& [path, packages] : owners) {
    for (auto one = packages.begin(); one != packages.end(); ++one) {
      for (auto other = std::next(one); other != packages.end(); ++other) {
        const auto clash =
            std::ranges::find_first_of(one->second, other->second, [](const auto& a, const auto& b) {
              return a.second != b.second && install_together(*a.first, *b.first);
            });
        if (clash != one->second.end()) {
          paths_by_pair[describe_owner(*clash->first) + " and " +
                        describe_owner(*other->second.front().first)]
              .push_back(path);
        }
      }
    }
  }
  return collect(paths_by_pair, [](const auto& entry) {
    const auto& [pair, paths] = entry;
    return fmt::format(
        "{} both install {}{}, with different contents, so whichever comes last overwrites the other's; move "
        "or leave out one of them",
        pair, paths.front(), paths.size() > 1 ? " and " + count_of(paths.size() - 1, "more file") : "");
  });
}

std::optional<std::string> disagreement(const RecordedWheel& one, const RecordedWheel& other, Store& store,
                                        const Catalog& catalog) {
  std::map<std::string, std::vector<const RecordedWheel*>> holders;
  for (const RecordedWheel* wheel : {&one, &other}) {
    const Asset* metadata = catalog.find_asset(wheel->release, wheel->name.text() + ".metadata");
    if (metadata == nullptr) {
      return std::nullopt;
    }
    std::set<std::string> lines;
    for (const std::string& line : MetadataFields(store.read_text(*metadata)).all("Requires-Dist")) {
      if (const std::string plain = replace_all(line, " ", ""); lines.insert(plain).second) {
        holders[plain].push_back(wheel);
      }
    }
  }
  for (const auto& [line, wheels] : holders) {
    if (wheels.size() == 1) {
      return fmt::format(
          "{} requires `{}` and {} does not, and uv takes one wheel's requirements for all of a version; "
          "have "
          "the project state the difference with a marker",
          wheels.front()->name, line, (wheels.front() == &one ? other : one).name);
    }
  }
  return std::nullopt;
}

std::vector<std::string> unequal_requirements(const std::vector<CurrentWheel>& wheels, Store& store,
                                              const Catalog& catalog) {
  std::map<std::tuple<std::string, std::string, Stack>, std::map<std::string, const RecordedWheel*>> versions;
  for (const CurrentWheel& each : wheels) {
    versions[{each.package, each.wheel->name.version.text(), each.slot->stack}].emplace(
        each.wheel->metadata_sha256, each.wheel);
  }
  std::vector<std::string> conflicts;
  for (const auto& [version, by_metadata] : versions) {
    for (auto other = std::next(by_metadata.begin()); other != by_metadata.end(); ++other) {
      if (const auto conflict = disagreement(*by_metadata.begin()->second, *other->second, store, catalog)) {
        conflicts.push_back(*conflict);
        break;
      }
    }
  }
  return conflicts;
}

}  // namespace

std::vector<std::string> find_conflicts(const Config& config, Store& store, const Catalog& catalog,
                                        FileLists lists) {
  const std::vector<CurrentWheel> wheels = current_wheels(config, catalog);
  std::vector<std::string> conflicts = shared_paths(wheels, catalog, lists);
  std::ranges::move(unequal_requirements(wheels, store, catalog), std::back_inserter(conflicts));
  return collect(conflicts, printable);
}

}  // namespace wheelhouse
