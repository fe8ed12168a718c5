#pragma once

#include "config/config.hpp"
#include "executor/github/templates.hpp"

namespace wheelhouse {

/// Adds the values by which the workflows reach their store and site: permissions, secrets, each kind of
/// step's variables, and the steps that deploy the index.
void add_store_access(TemplateValues& values, const Config& config);

}  // namespace wheelhouse
