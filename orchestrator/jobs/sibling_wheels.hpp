#pragma once

#include "jobs/built.hpp"
#include "os/temporary_folder.hpp"
#include "plan/plan.hpp"

namespace wheelhouse {

/// Finds the wheels of other components for a row's build and its import check: among this machine's builds,
/// or else in the store. What it downloads lasts as long as it does.
class SiblingWheels {
 public:
  /// Without a catalog, it reads the store when it first has to.
  SiblingWheels(const Config& config, Store& store, const Catalog* catalog, const std::vector<Step>& plan);

  /// The very build that the plan has for a row that another one requires.
  Built build_of(const Step& required);
  /// The builds of the siblings that the wheels of `builds` require, however indirectly.
  std::vector<Built> dependencies_of(const Row& row, std::vector<Built> builds);

 private:
  std::optional<Built> newest_with(const Row& sibling, const std::string& package);
  std::optional<Built> local_build(const Row& sibling) const;
  Built download(const Record& record);
  const Catalog& catalog();

  const Config& config_;
  Store& store_;
  const Catalog* catalog_;
  std::map<Slot, const Step*> planned_;
  std::optional<Catalog> own_catalog_;
  std::optional<TemporaryFolder> downloads_;
};

}  // namespace wheelhouse
