#include "plan/takeover.hpp"

#include "plan/fingerprint.hpp"
#include "wheel/name.hpp"

namespace wheelhouse {
namespace {

bool has_every_package(const Row& row, const LegacyBuild& legacy) {
  std::vector<std::string> absent = row.settings.wheel_packages;
  bool has_any = false;
  for (const Asset& wheel : legacy.wheels) {
    if (const auto name = WheelName::parse(wheel.name);
        name.fits_arch(row.target.arch) && name.fits_python(row.target.python)) {
      std::erase(absent, name.package());
      has_any = true;
    }
  }
  return has_any && absent.empty();
}

}  // namespace

const LegacyBuild* legacy_build_of(const Row& row, const Catalog& catalog) {
  const LegacyBuild* found = nullptr;
  for (const LegacyBuild& legacy : catalog.legacy_builds()) {
    if (legacy.tag == row.release_tag && legacy.target.arch == row.target.arch &&
        legacy.target.python == row.target.python &&
        (found == nullptr || legacy.target.stack() == row.target.stack())) {
      found = &legacy;
    }
  }
  return found;
}

Row as_built(Row row, const LegacyBuild& legacy) {
  if (legacy.settings) {
    row.target = legacy.target;
    row.settings.builder = legacy.settings->builder;
    row.settings.gpu_archs = legacy.settings->gpu_archs;
    row.settings.requires_cudnn = legacy.settings->requires_cudnn;
    row.settings.extra_env = legacy.settings->extra_env;
  } else {
    row.target.arch = legacy.target.arch;
    row.target.python = legacy.target.python;
    row.target.cuda = legacy.target.cuda;
    row.target.torch = legacy.target.torch;
  }
  return row;
}

Inputs legacy_inputs(const ResolvedRow& resolved, const LegacyBuild& legacy) {
  Inputs inputs = resolved.inputs;
  for (const auto& [name, value] : inputs_of(resolved.row)) {
    inputs.erase(name);
  }
  inputs.merge(inputs_of(as_built(resolved.row, legacy)));
  if (!legacy.settings) {
    inputs[kDoubtInput] = "no manifest says how its wheels were built";
  } else if (legacy.ref != resolved.row.component.ref) {
    inputs[kDoubtInput] = "its wheels were built from " + legacy.ref;
  } else if (!has_every_package(resolved.row, legacy)) {
    inputs[kDoubtInput] = "a wheel of wheel_packages is missing";
  }
  return inputs;
}

}  // namespace wheelhouse
