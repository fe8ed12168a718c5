#pragma once

#include "jobs/built.hpp"
#include "jobs/resolver.hpp"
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

  /// Whether the row's release is another tool's, which must be adopted before anything is added.
  bool needs_adoption(const Row& row) const { return catalog().unadopted().contains(row.release_tag); }
  /// Writes records and metadata files for one release, whose rows these are. No wheel is renamed or moved.
  void adopt(const std::vector<Step>& steps);

  void publish(const Row& row, const Built& built, Resolver& resolver);
  /// Publishes a row that needs no build, if the planner finds that its record is not the right one.
  void publish_again(ResolvedRow resolved);

 private:
  /// The packages of wheel_packages that neither the build nor the store's `any` wheels supply.
  std::vector<std::string> unsupplied_packages(const Row& row, const Built& built) const;
  void adopt_build(const std::vector<Step>& steps, Record build);
  Record stamped(Record record, const Row& row) const;
  void prepare_release(const Row& row);

  const Config& config_;
  Store& store_;
  FileLock scratch_lock_;
  Publisher publisher_;
};

}  // namespace wheelhouse
