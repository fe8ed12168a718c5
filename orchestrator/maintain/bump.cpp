#include "maintain/bump.hpp"

#include <set>

#include "executor/pipeline.hpp"
#include "maintain/fetched_source.hpp"
#include "maintain/releases.hpp"
#include "os/console.hpp"
#include "source/git_address.hpp"

namespace wheelhouse {
namespace {

Row first_row(const Config& config, const std::string& name) {
  const std::vector<Row> rows = select_rows(config, {.component = name});
  if (rows.empty()) {
    throw Error("the filters of {} leave it no row, so there is nothing to check a ref for; widen them first",
                name);
  }
  return rows.front();
}

/// Never a lower version than the present one, which may be a pre-release.
std::string newest_ref(const Config& config, const Row& row) {
  const Component& component = row.component;
  const Standing standing = standing_of(config, row);
  if (standing.kind == Standing::Kind::current) {
    return component.ref;
  }
  if (standing.kind == Standing::Kind::in_repository) {
    throw Error(
        "{0} lives in this repository, and is rebuilt when its files change. To give its releases another "
        "label, run `wheelhouse bump {0} LABEL`",
        component.name);
  }
  if (!standing.newest) {
    throw Error("cannot tell the newest release of {0} from its tags; run `wheelhouse bump {0} REF`",
                component.name);
  }
  if (standing.kind == Standing::Kind::unversioned) {
    warn("'{}' is not a release tag, so {} may be older than it", component.ref, *standing.newest);
  }
  return *standing.newest;
}

void require_ref(Sources& sources, Row row) {
  sources.resolve(row);
  // Only fetching shows whether a full commit exists.
  if (is_full_commit(row.component.ref)) {
    row.settings.patches.clear();
    const FetchedSource source(sources, row);
  }
}

/// Only a warning, because a patch is best made again after the bump. Each arch may have its own.
void try_patches(Sources& sources, const std::vector<Row>& rows) {
  std::set<decltype(Settings::patches)> tried;
  for (const Row& row : rows) {
    if (row.settings.patches.empty() || !tried.insert(row.settings.patches).second) {
      continue;
    }
    try {
      const FetchedSource source(sources, row);
    } catch (const Error& error) {
      warn("{} will not build yet: {}", row.component.name, error.what());
    }
  }
}

}  // namespace

std::vector<Step> bump_component(ConfigEdit& edit, const std::string& name, const std::string& ref,
                                 Store& store) {
  const Row old_row = first_row(edit.before(), name);
  const std::string wanted = ref.empty() ? newest_ref(edit.before(), old_row) : ref;
  if (wanted == old_row.component.ref) {
    return {};
  }
  edit.editor().set({"components", name, "ref"}, wanted);
  const Config after = edit.after();
  const std::vector<Row> rows = select_rows(after, {.component = name});
  Sources sources(after);
  require_ref(sources, rows.front());
  try_patches(sources, rows);
  Pipeline pipeline(after, store);
  std::vector<Step> steps = pipeline.plan(rows);
  pipeline.finish();

  Transaction transaction;
  edit.save(transaction);
  transaction.commit();
  return steps;
}

}  // namespace wheelhouse
