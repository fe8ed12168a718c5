#include "store/duplicates.hpp"

#include <algorithm>

namespace wheelhouse {
namespace {

/// Picks the highest duplicate of one wheel from the names that it is shown.
class HighestDuplicate {
 public:
  explicit HighestDuplicate(const WheelName& name)
      : package_(name.package()), version_(name.version), tags_(name.tags()) {}

  void consider(const WheelName& other) {
    if (other.version == version_ && other.package() == package_ && other.tags() == tags_ &&
        (!highest || other.build_rank() > highest->build_rank())) {
      highest = other;
    }
  }

  std::optional<WheelName> highest;

 private:
  std::string package_;
  Version version_;
  std::vector<std::string> tags_;
};

}  // namespace

std::optional<WheelName> highest_duplicate(const Catalog& catalog, const WheelName& name) {
  HighestDuplicate search(name);
  for (const StoredRelease* release : catalog.releases_with(name.package())) {
    for (const Asset& asset : release->assets) {
      if (const auto other = WheelName::try_parse(asset.name)) {
        search.consider(*other);
      }
    }
  }
  // A wheel that someone deleted is still in lock files, so its name stays taken.
  for (const Record* record : catalog.records_near(name.package())) {
    std::ranges::for_each(record->wheels, [&](const RecordedWheel& wheel) { search.consider(wheel.name); });
  }
  return search.highest;
}

const RecordedWheel* find_reusable(const Catalog& catalog, const Slot& slot, const RecordedWheel& wheel) {
  const WheelName& name = wheel.name;
  HighestDuplicate in_the_same_trees(name);
  HighestDuplicate identical(name);
  const RecordedWheel* found = nullptr;
  for (const Record* record : catalog.records_near(name.package())) {
    for (const RecordedWheel& other : record->wheels) {
      if (slot.overlaps(record->slot.stack)) {
        in_the_same_trees.consider(other.name);
      }
      if (other.built_sha256 == wheel.built_sha256 && catalog.find_wheel(other) != nullptr) {
        identical.consider(other.name);
        found = identical.highest == other.name ? &other : found;
      }
    }
  }
  const bool is_outranked = found != nullptr && in_the_same_trees.highest &&
                            in_the_same_trees.highest->build_rank() > identical.highest->build_rank();
  return is_outranked ? nullptr : found;
}

std::vector<const RecordedWheel*> copies_of_build(const Catalog& catalog, const RecordedWheel& wheel) {
  std::vector<const RecordedWheel*> copies;
  for (const Record* record : catalog.records_near(wheel.name.package())) {
    for (const RecordedWheel& other : record->wheels) {
      if (other.built_sha256 == wheel.built_sha256) {
        copies.push_back(&other);
      }
    }
  }
  return copies;
}

std::set<std::pair<std::string, std::string>> with_retagged_copies(const Catalog& catalog,
                                                                   const std::string& tag,
                                                                   const std::string& name) {
  std::set<std::pair<std::string, std::string>> places{{tag, name}};
  for (const Record& record : catalog.records()) {
    const auto wheel =
        std::ranges::find(record.wheels, name, [](const auto& each) { return each.name.text(); });
    if (wheel != record.wheels.end() && wheel->release == tag) {
      for (const RecordedWheel* copy : copies_of_build(catalog, *wheel)) {
        places.emplace(copy->release, copy->name.text());
      }
    }
  }
  return places;
}

}  // namespace wheelhouse
