#pragma once

#include "config/config.hpp"
#include "config/fields.hpp"
#include "config/problems.hpp"
#include "config/yaml.hpp"

namespace wheelhouse {

GitHubSettings read_github_settings(const Fields& top);
SlurmSettings read_slurm_settings(const Fields& top);

/// Reads one value of `components`. A field of `matrix` that could not be read is empty.
ComponentEntry read_component(const YamlNode& node, const std::vector<Target>& matrix, Problems& problems);

/// A component's settings on one arch, from its fields with that arch's overrides applied.
Settings read_settings(const Fields& fields, const CpuArch& arch);

/// Reports values that are each fine, but cannot go together in a row of this arch.
void check_settings_fit(const Fields& fields, const Settings& settings, const CpuArch& arch);

/// Reads `ptx_from`, and reports each pair that could never work.
PtxSources read_ptx_sources(const Fields& fields);

/// Reports each GPU of `ptx_from` that the GPU list of that arch lacks.
void check_ptx_sources_are_listed(const Fields& fields, const Settings& settings, const CpuArch& arch);

/// Reports rows whose wheels could not be told apart, and release tags that are shared or that git forbids.
void find_clashes(const Config& config, Problems& problems);

/// Reports a `build_requires` that names no component, or one with no fitting row, and each cycle.
void check_build_requires(const Config& config, Problems& problems);

}  // namespace wheelhouse
