#include "jobs/sibling_wheels.hpp"

#include "os/console.hpp"

namespace wheelhouse {
namespace {

bool has_package(const Record& record, const std::string& package) {
  return std::ranges::count(record.wheel_names(), package, &WheelName::package) > 0;
}

}  // namespace

SiblingWheels::SiblingWheels(const Config& config, Store& store, const Catalog* catalog,
                             const std::vector<Step>& plan)
    : config_(config), store_(store), catalog_(catalog) {
  for (const Step& step : plan) {
    planned_.emplace(Slot::of(step.row()), &step);
  }
}

/// Rows that share a slot are built once, under the name of any of them.
std::optional<Built> SiblingWheels::local_build(const Row& sibling) const {
  std::optional<Built> newest;
  for (const Row& row : select_rows(config_, {.component = sibling.component.name})) {
    try {
      const auto built =
          Slot::of(row) == Slot::of(sibling) ? Built::find(default_built_folder(config_), row) : std::nullopt;
      newest = built && (!newest || newest->record.build_time < built->record.build_time) ? built : newest;
    } catch (const Error& error) {
      warn("not using the earlier build of {}: {}", row.label(), error.what());
    }
  }
  return newest;
}

Built SiblingWheels::build_of(const Step& required) {
  if (!required.builds()) {
    return download(*required.status.match);
  }
  const std::optional<Built> built = Built::find(default_built_folder(config_), required.row());
  if (!built || built->record.fingerprint != required.resolved.fingerprint) {
    throw Error("it requires {}, which is neither built here nor published; build that first",
                required.row().label());
  }
  return *built;
}

std::vector<Built> SiblingWheels::dependencies_of(const Row& row, std::vector<Built> builds) {
  const auto given = std::ssize(builds);
  for (size_t index = 0; index < builds.size(); ++index) {
    for (const std::string& package : builds[index].required_packages()) {
      const auto provides = [&](const Built& built) { return has_package(built.record, package); };
      for (const ComponentEntry& entry : config_.components) {
        if (entry.component.name == row.component.name || std::ranges::any_of(builds, provides)) {
          continue;
        }
        if (const auto sibling = row_serving(config_, entry, row.target);
            sibling && sibling->may_make(package)) {
          if (std::optional<Built> built = newest_with(*sibling, package)) {
            builds.push_back(std::move(*built));
          }
        }
      }
    }
  }
  return {builds.begin() + given, builds.end()};
}

std::optional<Built> SiblingWheels::newest_with(const Row& sibling, const std::string& package) {
  std::optional<Built> local = local_build(sibling);
  local = local && has_package(local->record, package) ? local : std::nullopt;
  const auto planned = planned_.find(Slot::of(sibling));
  if (local && planned != planned_.end() &&
      planned->second->resolved.fingerprint == local->record.fingerprint) {
    return local;
  }
  const auto history = catalog().history(Slot::of(sibling));
  const Record* stored = history.empty() ? catalog().find_unadopted(sibling) : &history.back();
  // Any other build here may be one that was given up.
  const bool is_local_better =
      local && planned == planned_.end() && local->record.import_check && stored != nullptr &&
      (local->record.fingerprint == stored->fingerprint || local->record.build_time >= stored->publish_time);
  if (stored != nullptr && !is_local_better && has_package(*stored, package) && catalog().is_whole(*stored)) {
    return download(*stored);
  }
  if (!local && !sibling.settings.wheel_packages.empty()) {
    warn("{} is required, and {} has no wheel of it yet", package, sibling.label());
  }
  return local;
}

Built SiblingWheels::download(const Record& record) {
  if (!downloads_) {
    downloads_.emplace(config_.state_folder() / "downloads");
  }
  Built built{*downloads_ / record.slot.component / record.file_name(), record};
  for (RecordedWheel& wheel : built.record.wheels) {
    const Asset& asset = *catalog().find_wheel(wheel);
    wheel.sha256 = wheel.sha256.empty() ? store_.sha256(asset) : wheel.sha256;
    if (!fs::exists(built.folder / asset.name)) {
      store_.download(asset, built.folder / asset.name);
    }
  }
  built.require_unchanged();
  return built;
}

const Catalog& SiblingWheels::catalog() {
  if (catalog_ == nullptr) {
    catalog_ = &own_catalog_.emplace(Catalog::read(store_));
  }
  return *catalog_;
}

}  // namespace wheelhouse
