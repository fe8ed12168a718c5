#include "store/publisher.hpp"

#include <algorithm>
#include <random>
#include <thread>

#include "os/clock.hpp"
#include "os/files.hpp"
#include "os/sha256.hpp"
#include "store/duplicates.hpp"
#include "store/record.hpp"
#include "wheel/metadata.hpp"
#include "wheel/retag.hpp"

namespace wheelhouse {
namespace {

constexpr int kMostAttempts = 50;

std::string next_build_tag(const WheelName& highest) {
  const auto rank = highest.build_rank();
  if (rank && rank->first == UINT64_MAX) {
    throw Error("no build tag can outrank that of {}", highest.text());
  }
  return std::to_string(rank ? rank->first + 1 : 1);
}

bool is_recorded(const Catalog& catalog, const WheelName& wheel) {
  return std::ranges::any_of(catalog.records_near(wheel.package()), [&](const Record* record) {
    return std::ranges::count(record->wheels, wheel, &RecordedWheel::name) > 0;
  });
}

// Rivals that both gave way would otherwise meet again at the next name.
void pause_at_random(int attempt) {
  std::random_device random;
  std::this_thread::sleep_for(std::chrono::milliseconds(random() % (100U << std::min(attempt, 8))));
}

}  // namespace

Publisher::Publisher(Store& store, fs::path scratch, std::optional<Catalog> earlier)
    : store_(store),
      scratch_(std::move(scratch)),
      lock_(store.lock()),
      catalog_(earlier && store.was_left_alone() ? std::move(*earlier) : Catalog::read(store)) {}

Record Publisher::publish(const std::string& tag, Record record, const fs::path& folder) {
  return publish_with(tag, std::move(record),
                      [&](const RecordedWheel& wheel) { return folder / wheel.name.text(); });
}

Record Publisher::publish_again(const std::string& tag, Record record) {
  return publish_with(tag, std::move(record), [&](const RecordedWheel& wheel) { return download(wheel); });
}

Record Publisher::publish_with(const std::string& tag, Record record, const WheelFetcher& fetch) {
  for (RecordedWheel& wheel : record.wheels) {
    if (const RecordedWheel* published = find_reusable(catalog_, record.slot, wheel)) {
      AuditSummary audit = std::move(wheel.audit);
      wheel = *published;
      wheel.audit = std::move(audit);
      continue;
    }
    const std::optional<std::string> yanked = yank_of_same_build(wheel);
    const fs::path file = upload(tag, fetch(wheel), wheel.name);
    if (file.filename() != wheel.name.text()) {
      wheel.name = WheelName::parse(file.filename().native());
      wheel.sha256 = sha256_of_file(file);
      wheel.size = fs::file_size(file);
    }
    wheel.release = tag;
    wheel.upload_time = utc_now();
    add_metadata(tag, file);
    // A new build tag must not bring back a wheel that was withdrawn.
    if (yanked) {
      set_yanked(tag, wheel.name.text(), yanked);
    }
    remove_tree(scratch_);
  }
  return add_record(tag, std::move(record));
}

std::optional<std::string> Publisher::yank_of_same_build(const RecordedWheel& wheel) const {
  for (const RecordedWheel* copy : copies_of_build(catalog_, wheel)) {
    if (const YankNote* yank = catalog_.find_yank(copy->release, copy->name.text());
        yank != nullptr && yank->reason) {
      return yank->reason;
    }
  }
  return std::nullopt;
}

void Publisher::adopt(const std::string& tag, Record record, const Auditor& audit) {
  for (RecordedWheel& wheel : record.wheels) {
    const Asset asset = stored_file(wheel);
    const fs::path file = scratch_ / asset.name;
    store_.download(asset, file);
    wheel = describe_wheel(file, audit(file));
    wheel.release = tag;
    wheel.upload_time = asset.upload_time;
    add_metadata(tag, file);
    remove_tree(scratch_);
  }
  add_record(tag, std::move(record));
}

void Publisher::set_yanked(const std::string& tag, const std::string& wheel,
                           const std::optional<std::string>& reason) {
  for (int attempt = 0; attempt < kMostAttempts; ++attempt) {
    const YankNote* last = catalog_.find_yank(tag, wheel);
    if (last == nullptr ? !reason : last->reason == reason) {
      return;
    }
    const YankNote note{wheel, last == nullptr ? 1 : last->serial + 1, reason};
    if (add_text(tag, note.file_name(), note.text())) {
      return;
    }
    catalog_ = Catalog::read(store_);
  }
  throw Error("{}: others keep yanking {}; run the command again", store_.name(), wheel);
}

void Publisher::add_metadata(const std::string& tag, const fs::path& wheel) {
  const std::string name = wheel.filename().string() + ".metadata";
  const std::string metadata = read_wheel_metadata(wheel);
  if (catalog_.find_asset(tag, name) == nullptr) {
    if (add_text(tag, name, metadata)) {
      return;
    }
    catalog_.replace_releases(store_.list_releases());
  }
  if (const Asset* there = catalog_.find_asset(tag, name);
      there == nullptr || store_.sha256(*there) != sha256_of(metadata)) {
    throw Error("{}/{}/{} is not the metadata of that wheel; delete it, and publish again", store_.name(),
                tag, name);
  }
}

Record Publisher::add_record(const std::string& tag, Record record) {
  const Catalog::RecordRange history = catalog_.history(record.slot);
  record.serial = history.empty() ? 1 : history.back().serial + 1;
  record.publish_time = utc_now();
  if (add_text(tag, record.file_name(), format_record(record))) {
    catalog_.add(record);
  } else {
    // A rival has just published the very same inputs.
    catalog_ = Catalog::read(store_);
    const Record* theirs = catalog_.latest_with(record.slot, record.fingerprint);
    if (theirs == nullptr) {
      throw Error("{}/{}/{} exists, but is not this row's record", store_.name(), tag, record.file_name());
    }
    record = *theirs;
  }
  remove_tree(scratch_);
  return record;
}

const Asset& Publisher::stored_file(const RecordedWheel& wheel) const {
  const Asset* asset = catalog_.find_wheel(wheel);
  if (asset == nullptr) {
    throw Error("{}/{}/{} has just gone from the store, or changed; run `wheelhouse up` to build it again",
                store_.name(), wheel.release, wheel.name);
  }
  return *asset;
}

fs::path Publisher::download(const RecordedWheel& wheel) {
  fs::path path = scratch_ / "earlier" / wheel.name.text();
  store_.download(stored_file(wheel), path);
  if (sha256_of_file(path) != wheel.sha256) {
    throw Error("{}/{}/{} has changed since it was published; restore it, or delete it to build it again",
                store_.name(), wheel.release, wheel.name);
  }
  return path;
}

fs::path Publisher::upload(const std::string& tag, const fs::path& wheel, const WheelName& name) {
  const auto tagged = [&](const std::string& build_tag) {
    WheelName other = name;
    other.build = build_tag;
    return other == name ? wheel : retag_wheel(wheel, other, scratch_);
  };
  for (int attempt = 0; attempt < kMostAttempts; ++attempt) {
    const std::optional<WheelName> highest = highest_duplicate(catalog_, name);
    const bool is_taken = highest && highest->build_rank() >= name.build_rank();

    // A publish that was killed may have left this very wheel, without a record.
    if (const Asset* left = is_taken ? catalog_.find_asset(tag, highest->text()) : nullptr;
        left != nullptr && !is_recorded(catalog_, *highest)) {
      fs::path file = tagged(highest->build);
      if (file.filename() == left->name && holds_same_bytes(*left, file) && !has_rival(tag, file)) {
        return file;
      }
    }

    fs::path file = is_taken ? tagged(next_build_tag(*highest)) : wheel;
    const bool added = add(tag, file);
    if (!added || !lock_) {
      catalog_.replace_releases(store_.list_releases());
    }
    // A rival may have taken a slow upload for a failed one, and removed it.
    if (const Asset* ours = added ? catalog_.find_asset(tag, file.filename().string()) : nullptr;
        ours != nullptr && (lock_ || holds_same_bytes(*ours, file)) && !has_rival(tag, file)) {
      return file;
    }
    pause_at_random(attempt);
    catalog_.replace_releases(store_.list_releases());
  }
  throw Error("{}: other publishers took {} build tags of {} in a row; run publish again", store_.name(),
              kMostAttempts, name.text());
}

bool Publisher::holds_same_bytes(const Asset& asset, const fs::path& file) {
  return asset.size == fs::file_size(file) && store_.sha256(asset) == sha256_of_file(file);
}

// A name is exclusive only within a release. Of two that take it in different ones, at least the later
// sees the other here and gives way, so at most one of them is ever recorded.
bool Publisher::has_rival(const std::string& tag, const fs::path& file) {
  const std::string name = file.filename();
  return std::ranges::any_of(catalog_.releases_with(package_of(name)), [&](const StoredRelease* release) {
    const Asset* other = release->tag == tag ? nullptr : release->find(name);
    return other != nullptr && !holds_same_bytes(*other, file);
  });
}

bool Publisher::add(const std::string& tag, const fs::path& file) {
  const std::optional<Asset> asset = store_.add(tag, file);
  if (asset) {
    catalog_.add(tag, *asset);
  }
  return asset.has_value();
}

bool Publisher::add_text(const std::string& tag, const std::string& name, std::string_view text) {
  write_file(scratch_ / name, text);
  return add(tag, scratch_ / name);
}

}  // namespace wheelhouse
