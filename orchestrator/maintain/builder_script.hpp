#pragma once

#include <string>

#include "maintain/project_survey.hpp"
#include "maintain/transaction.hpp"
#include "os/embedded_files.hpp"

namespace wheelhouse {

/// The scripts of wheelhouse's own build_scripts/.
const EmbeddedFiles& shipped_scripts();

/// Writes those of the files that new builders source which the repository lacks. One that it has is never
/// replaced, as that would rebuild every row that sources it.
void write_shared_scripts(const fs::path& root, Transaction& transaction);

/// The builder for a project that has no recipe.
std::string compose_builder(const ProjectSurvey& project, bool has_gpu_list);

/// Writes build_scripts/<builder>.sh, and what it sources.
void write_builder(const fs::path& root, const std::string& builder, std::string_view script,
                   Transaction& transaction);

bool is_shared_script(const std::string& builder);

}  // namespace wheelhouse
