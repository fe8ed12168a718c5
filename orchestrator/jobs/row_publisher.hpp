#pragma once

#include "jobs/built.hpp"
#include "plan/plan.hpp"
#include "store/publisher.hpp"

namespace wheelhouse {

/// Publishes rows of one repository: the last checks, then the store. It prints each wheel's place.
class RowPublisher {
 public:
  /// For `earlier`, see Publisher.
  RowPublisher(const Config& config, Store& store, std::optional<Catalog> earlier = {});

  const Catalog& catalog() const { return publisher_.catalog(); }
  Catalog take_catalog() && { return std::move(publisher_).take_catalog(); }

  /// Whether the store has these very inputs, now or from an earlier time.
  bool is_published(const Row& row, const Built& built) const;

  /// Whether the row's release is one of verl-wheelhouse's, which must be adopted before anything is added.
  bool needs_adoption(const Row& row) const;
  /// `rows` are all those of one release.
  void adopt(const std::vector<ResolvedRow>& rows);

  void publish(const Row& row, const Built& built);
  /// Makes the row's earlier build of this fingerprint the current one, unless it is.
  void publish_again(const ResolvedRow& resolved);

 private:
  /// The packages of wheel_packages that neither the build nor the store's `any` wheels supply.
  std::vector<std::string> unsupplied_packages(const Row& row, const Built& built) const;
  Record stamped(Record record, const Row& row) const;
  void prepare_release(const Row& row);

  const Config& config_;
  Store& store_;
  FileLock scratch_lock_;
  Publisher publisher_;
};

}  // namespace wheelhouse
