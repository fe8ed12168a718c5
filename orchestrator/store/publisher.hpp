#pragma once

#include <functional>
#include <optional>
#include <string>

#include "store/catalog.hpp"

namespace wheelhouse {

/// Adds builds to a store without ever changing what is there. It holds the store's lock while it lives.
class Publisher {
 public:
  /// `scratch` is a folder for retagged copies, which nobody else may be using. `earlier` is what the last
  /// Publisher of this very Store object left; it spares reading the store if nobody has published since.
  Publisher(Store& store, fs::path scratch, std::optional<Catalog> earlier = {});

  const Catalog& catalog() const { return catalog_; }
  Catalog take_catalog() && { return std::move(catalog_); }

  /// Makes `record`, whose wheels are in `folder`, its slot's current one. Returns it as stored.
  Record publish(const std::string& tag, Record record, const fs::path& folder);
  /// The same for an earlier record, whose wheels are in the store.
  Record publish_again(const std::string& tag, Record record);

  using Auditor = std::function<AuditSummary(const fs::path&)>;
  /// Makes `record` its slot's current one, for wheels that are in that release already.
  void adopt(const std::string& tag, Record record, const Auditor& audit);
  /// The same for wheels that an earlier record describes, and that stay as they are.
  Record add_record(const std::string& tag, Record record);

  /// With no reason, it takes a yank back.
  void set_yanked(const std::string& tag, const std::string& wheel, const std::optional<std::string>& reason);

 private:
  using WheelFetcher = std::function<fs::path(const RecordedWheel&)>;

  Record publish_with(const std::string& tag, Record record, const WheelFetcher& fetch);
  void add_metadata(const std::string& tag, const fs::path& wheel);
  std::optional<std::string> yank_of_same_build(const RecordedWheel& wheel) const;
  const Asset& stored_file(const RecordedWheel& wheel) const;
  fs::path download(const RecordedWheel& wheel);
  /// Stores the wheel under a name that outranks all of its duplicates, and returns the file that has it.
  fs::path upload(const std::string& tag, const fs::path& wheel, const WheelName& name);
  bool holds_same_bytes(const Asset& asset, const fs::path& file);
  bool has_rival(const std::string& tag, const fs::path& file);
  bool add(const std::string& tag, const fs::path& file);
  bool add_text(const std::string& tag, const std::string& name, std::string_view text);

  Store& store_;
  fs::path scratch_;
  std::optional<FileLock> lock_;
  Catalog catalog_;
};

}  // namespace wheelhouse
