#include "store/catalog.hpp"

#include <algorithm>
#include <tuple>

#include "os/parallel.hpp"

namespace wheelhouse {
namespace {

Record read_record(Store& store, const std::string& tag, const Asset& asset, std::string_view place) {
  Record record = parse_record(store.read_text(asset), place);
  // One changed character may leave valid JSON, and move the build to another row or another turn.
  if (record.file_name() != asset.name || !tag.starts_with(record.slot.component + "-")) {
    throw Error("{}: the record is damaged: its content is that of {}'s {}. Restore it, or move it away",
                place, record.slot.component, record.file_name())
        .see("the-record-is-damaged");
  }
  return record;
}

}  // namespace

// Publishers that race for one slot can take the same serial; every reader must then agree on an order.
bool RecordOrder::operator()(const Record& a, const Record& b) const {
  return std::tie(a.slot, a.serial, a.publish_time, a.fingerprint) <
         std::tie(b.slot, b.serial, b.publish_time, b.fingerprint);
}

Catalog Catalog::read(Store& store) {
  Catalog catalog;
  catalog.replace_releases(store.list_releases());
  const std::string store_name = store.name();
  std::vector<std::pair<const StoredRelease*, const Asset*>> files;
  for (const StoredRelease& release : catalog.releases_) {
    for (const Asset& asset : release.assets) {
      if (is_record_name(asset.name)) {
        files.emplace_back(&release, &asset);
      }
    }
  }
  std::vector<Record> records(files.size());
  const auto read_one = [&](size_t index) {
    const auto [release, asset] = files[index];
    records[index] = read_record(store, release->tag, *asset,
                                 fmt::format("{}/{}/{}", store_name, release->tag, asset->name));
  };
  if (store.reads_in_parallel()) {
    parallel_for(files.size(), read_one);
  } else {
    std::ranges::for_each(std::views::iota(size_t{0}, files.size()), read_one);
  }
  for (Record& record : records) {
    catalog.add(std::move(record));
  }
  // A listing is not atomic: it may have passed one release just before a record in another pointed at it.
  if (!std::ranges::all_of(catalog.records_,
                           [&](const Record& record) { return catalog.is_whole(record); })) {
    catalog.replace_releases(store.list_releases());
  }
  for (const StoredRelease& release : catalog.releases_) {
    catalog.read_yanks(store, release);
    if (release.is_foreign && store.importer) {
      catalog.import_release(store, release);
    }
  }
  for (const Record& record : catalog.records_) {
    catalog.forget_adopted(record);
  }
  return catalog;
}

void Catalog::read_yanks(Store& store, const StoredRelease& release) {
  for (const Asset& asset : release.assets) {
    std::optional<YankNote> note = YankNote::from_name(asset.name);
    if (const YankNote* known = note ? find_yank(release.tag, note->wheel) : nullptr;
        note && (known == nullptr || known->serial < note->serial)) {
      note->read_text(store.read_text(asset), fmt::format("{}/{}/{}", store.name(), release.tag, asset.name));
      yanks_[{release.tag, note->wheel}] = *note;
    }
  }
}

void Catalog::import_release(Store& store, const StoredRelease& release) {
  const auto builds = store.importer(store, release);
  if (!builds) {
    ignored_tags_.insert(release.tag);
  }
  for (const Record& build : builds.value_or(std::vector<Record>())) {
    unadopted_.emplace(release.tag, build);
  }
}

// An adoption that was killed has recorded some of a release's rows, and the release is still foreign.
void Catalog::forget_adopted(const Record& record) {
  std::erase_if(unadopted_, [&](const auto& entry) {
    const Slot& slot = entry.second.slot;
    return record.wheels.front().release == entry.first && record.slot.arch == slot.arch &&
           record.slot.python == slot.python && record.slot.overlaps(slot.stack);
  });
}

const Record* Catalog::find_unadopted(const Row& row) const {
  const Record* found = nullptr;
  for (auto [entry, end] = unadopted_.equal_range(row.release_tag); entry != end; ++entry) {
    const Slot& slot = entry->second.slot;
    if (slot.arch == row.target.arch && slot.python == row.target.python &&
        (found == nullptr || slot.stack == row.target.stack())) {
      found = &entry->second;
    }
  }
  return found;
}

const YankNote* Catalog::find_yank(const std::string& tag, const std::string& wheel) const {
  const auto found = yanks_.find({tag, wheel});
  return found == yanks_.end() ? nullptr : &found->second;
}

const StoredRelease* Catalog::find_release(std::string_view tag) const {
  const auto found = std::ranges::lower_bound(releases_, tag, {}, &StoredRelease::tag);
  return found != releases_.end() && found->tag == tag ? &*found : nullptr;
}

const Asset* Catalog::find_asset(std::string_view tag, std::string_view name) const {
  const StoredRelease* release = find_release(tag);
  return release == nullptr ? nullptr : release->find(name);
}

const Asset* Catalog::find_wheel(const RecordedWheel& wheel) const {
  const Asset* asset = find_asset(wheel.release, wheel.name.text());
  const bool is_intact = asset != nullptr && asset->size == wheel.size &&
                         (asset->sha256.empty() || asset->sha256 == wheel.sha256);
  return is_intact ? asset : nullptr;
}

bool Catalog::is_whole(const Record& record) const {
  return std::ranges::all_of(record.wheels,
                             [&](const RecordedWheel& wheel) { return find_wheel(wheel) != nullptr; });
}

Catalog::RecordRange Catalog::history(const Slot& slot) const {
  return {records_.lower_bound(slot), records_.upper_bound(slot)};
}

Catalog::RecordRange Catalog::records_of(const std::string& component) const {
  // No name lies between these two.
  return {records_.lower_bound(Slot{component}), records_.lower_bound(Slot{component + '\0'})};
}

std::vector<const StoredRelease*> Catalog::releases_with(const std::string& package) const {
  std::vector<const StoredRelease*> releases;
  if (const auto found = tags_by_package_.find(package); found != tags_by_package_.end()) {
    for (const std::string& tag : found->second) {
      releases.push_back(find_release(tag));
    }
  }
  return releases;
}

std::vector<const Record*> Catalog::records_near(const std::string& package) const {
  std::vector<const Record*> records;
  if (const auto found = components_by_package_.find(package); found != components_by_package_.end()) {
    for (const std::string& component : found->second) {
      for (const Record& record : records_of(component)) {
        records.push_back(&record);
      }
    }
  }
  return records;
}

const Record* Catalog::latest_with(const Slot& slot, const Fingerprint& fingerprint) const {
  const Record* latest = nullptr;
  for (const Record& record : history(slot)) {
    latest = record.fingerprint == fingerprint ? &record : latest;
  }
  return latest;
}

void Catalog::note_package(const std::string& tag, const Asset& asset) {
  if (asset.name.ends_with(".whl")) {
    tags_by_package_[package_of(asset.name)].insert(tag);
  }
}

void Catalog::replace_releases(std::vector<StoredRelease> releases) {
  releases_ = std::move(releases);
  tags_by_package_.clear();
  for (const StoredRelease& release : releases_) {
    for (const Asset& asset : release.assets) {
      note_package(release.tag, asset);
    }
  }
}

void Catalog::add(const std::string& tag, Asset asset) {
  auto release = std::ranges::lower_bound(releases_, tag, {}, &StoredRelease::tag);
  if (release == releases_.end() || release->tag != tag) {
    release = releases_.insert(release, {.tag = tag});
  }
  note_package(tag, asset);
  const auto place = std::ranges::upper_bound(release->assets, asset.name, {}, &Asset::name);
  release->assets.insert(place, std::move(asset));
}

void Catalog::add(Record record) {
  forget_adopted(record);
  for (const RecordedWheel& wheel : record.wheels) {
    components_by_package_[wheel.name.package()].insert(record.slot.component);
  }
  records_.insert(std::move(record));
}

}  // namespace wheelhouse
