#include "toolchain/compiler_choice.hpp"

#include <array>

#include "host/machine.hpp"
#include "os/process.hpp"
#include "os/text.hpp"
#include "toolchain/inherited_variables.hpp"
#include "wheel/specifier.hpp"

namespace wheelhouse {
namespace {

/// The last CUDA that refuses anything after that GCC. An older CUDA accepts none that we could fetch.
constexpr std::array<std::pair<std::string_view, uint64_t>, 4> kNewestGcc{
    {{"12.3", 12}, {"12.7", 13}, {"12.9", 14}, {"13.2", 15}}};

bool chooses_its_compiler(const Settings& settings) {
  Environment variables = sort_inherited_variables(current_environment()).passed;
  for (const EnvironmentEntry& entry : settings.extra_env) {
    variables[entry.name] = entry.value;
  }
  return std::ranges::any_of(variables, [](const auto& variable) {
    return is_one_of(variable.first, {"CC", "CXX", "CUDAHOSTCXX", "NVCC_CCBIN"}) ||
           contains(variable.second, "-allow-unsupported-compiler") || contains(variable.second, "-ccbin");
  });
}

bool host_compiler_suits(const Row& row) {
  const std::string macros = capture_output({{"c++", "-dM", "-E", "-x", "c++", "/dev/null"}}).out;
  const auto major = parse_unsigned(split_once(split_once(macros, "#define __GNUC__ ").second, "\n").first);
  return !major || contains(macros, "__clang__") || gcc_suits(*major, row);
}

}  // namespace

bool gcc_suits(uint64_t major, const Row& row) {
  const uint64_t oldest = is_newer("2.14", major_minor(row.target.torch)) ? 9 : 11;
  const auto* const limit = std::ranges::find_if(
      kNewestGcc, [&](const auto& known) { return !is_newer(major_minor(row.target.cuda), known.first); });
  return (!row.component.requires_torch || major >= oldest) &&
         (!row.component.requires_cuda || limit == kNewestGcc.end() || major <= limit->second);
}

std::string glibc_of_fetched_compiler(const Row& row, bool has_host_toolkit) {
  const Component& component = row.component;
  if (!row.settings.manylinux.empty()) {
    return row.settings.manylinux;
  }
  if ((component.portable && !component.requires_cuda) || chooses_its_compiler(row.settings) ||
      (component.requires_cuda && is_newer("12", row.target.cuda))) {
    return "";
  }
  // The headers of CUDA 12 clash with those of glibc 2.41, which an installed toolkit may be patched for.
  const bool headers_clash = component.requires_cuda && !has_host_toolkit &&
                             is_newer("13", row.target.cuda) && is_newer(host_glibc(), "2.40");
  const bool has_limits = component.requires_cuda || component.requires_torch;
  if (has_limits ? find_program("c++") && !headers_clash && host_compiler_suits(row)
                 : find_program("cc").has_value()) {
    return "";
  }
  return glibc_to_build_for(host_glibc());
}

}  // namespace wheelhouse
