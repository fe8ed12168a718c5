#pragma once

#include <map>
#include <ranges>
#include <set>
#include <string>
#include <vector>

#include "store/record.hpp"
#include "store/store.hpp"
#include "store/yank.hpp"

namespace wheelhouse {

/// Slot by slot, oldest first. It also finds all records of one slot.
struct RecordOrder {
  using is_transparent = void;  // NOLINT(readability-identifier-naming)

  bool operator()(const Record& a, const Record& b) const;
  bool operator()(const Record& a, const Slot& b) const { return a.slot < b; }
  bool operator()(const Slot& a, const Record& b) const { return a < b.slot; }
};

/// What a store held at one moment.
class Catalog {
 public:
  using Records = std::multiset<Record, RecordOrder>;
  using RecordRange = std::ranges::subrange<Records::const_iterator>;

  static Catalog read(Store& store);

  const std::vector<StoredRelease>& releases() const { return releases_; }
  const Records& records() const { return records_; }
  RecordRange records_of(const std::string& component) const;

  // Work that is done for each row looks only at these, so that it does not grow with the store.

  /// The releases that hold a wheel of this package.
  std::vector<const StoredRelease*> releases_with(const std::string& package) const;
  /// All records of the components that ever recorded a wheel of this package.
  std::vector<const Record*> records_near(const std::string& package) const;

  /// What the store's importer found and no stored record covers yet, by release tag.
  const std::multimap<std::string, Record>& unadopted() const { return unadopted_; }
  /// Whether the importer said that the release only holds copies.
  bool is_ignored(const StoredRelease& release) const { return ignored_tags_.contains(release.tag); }

  /// These return null, or nothing, if there is none.
  const StoredRelease* find_release(std::string_view tag) const;
  const Asset* find_asset(std::string_view tag, std::string_view name) const;
  /// Null too if the file there is plainly not the one that was recorded.
  const Asset* find_wheel(const RecordedWheel& wheel) const;
  /// Oldest first, so the last is the slot's current record.
  RecordRange history(const Slot& slot) const;
  const Record* latest_with(const Slot& slot, const Fingerprint& fingerprint) const;
  /// The unadopted build in the row's release for its arch and Python; that of its stack if there is one.
  const Record* find_unadopted(const Row& row) const;

  /// The note that holds for a wheel, which may be one that takes a yank back.
  const YankNote* find_yank(const std::string& tag, const std::string& wheel) const;

  bool is_whole(const Record& record) const;
  bool is_current(const Record& record) const { return &history(record.slot).back() == &record; }

  /// Takes note of what this process added, to spare reading everything again.
  void add(const std::string& tag, Asset asset);
  void add(Record record);
  void replace_releases(std::vector<StoredRelease> releases);

 private:
  void note_package(const std::string& tag, const Asset& asset);
  void read_yanks(Store& store, const StoredRelease& release);
  void import_release(Store& store, const StoredRelease& release);
  void forget_adopted(const Record& record);

  std::vector<StoredRelease> releases_;
  Records records_;
  std::map<std::string, std::set<std::string>> tags_by_package_;
  std::map<std::string, std::set<std::string>> components_by_package_;
  std::multimap<std::string, Record> unadopted_;
  std::set<std::string> ignored_tags_;
  /// By tag and wheel.
  std::map<std::pair<std::string, std::string>, YankNote> yanks_;
};

}  // namespace wheelhouse
