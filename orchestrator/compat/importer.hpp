#pragma once

#include <string>
#include "os/error.hpp"
#include "os/text.hpp"
#include "plan/plan.hpp"

namespace wheelhouse {

/// Makes the folders, keys and defaults of a verl-wheelhouse repository acceptable. Call it first.
void accept_other_repositories();

/// Has the store read verl-wheelhouse's releases as unadopted records, one for each segment of a title that
/// has wheels. Without `config`, they have no inputs.
void import_other_releases(Store& store, std::optional<Config> config);

/// Has a row built after all if verl-wheelhouse's wheels for it lack GPU code that it asks for, as its own
/// `matrix` does. Those that are not adopted yet are downloaded.
void check_imported_gpu_code(std::vector<Step>& steps, Store& store, const Catalog& catalog);

constexpr const char* kOtherTool = "verl-wheelhouse";

inline bool is_other_tools_workflow(const fs::path& file, std::string_view text) {
  return file.filename() == "_ensure_release.yml" || contains(text, "ci/generate_matrix.py") ||
         contains(text, "ci/release_meta.py") || contains(text, "ci/build_index.py");
}

}  // namespace wheelhouse
