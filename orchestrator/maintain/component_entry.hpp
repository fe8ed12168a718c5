#pragma once

#include "maintain/new_entry.hpp"
#include "maintain/project_survey.hpp"

namespace wheelhouse {

/// The entry for a project that has no recipe. `draft` has the component's name, source and builder.
NewEntry compose_entry(const Config& config, const Row& draft, const ProjectSurvey& project,
                       const EntryOverrides& overrides);

}  // namespace wheelhouse
