#pragma once

#include <map>

#include "audit/audit.hpp"
#include "index/listing.hpp"
#include "wheel/name.hpp"

namespace wheelhouse {

/// What a wheel asks of a machine. An empty field asks nothing, or is unknown.
struct WheelNeeds {
  WheelName name;
  std::string requires_python;
  /// What its platform tag names, which is all that installers look at, and what its code really needs.
  std::string tag_glibc;
  std::string glibc;
  /// As exact as they are known: "13.0.2", "13.0" or "13".
  std::string cuda;
  std::string torch;
  std::optional<bool> cxx11_abi;
  /// By library, or all under the empty name.
  std::map<std::string, std::vector<GpuCode>> gpu_code;
  std::string component;
  HostNeeds host;
};

/// From its record if the index gives that. Else from its name and from `stack`, that of its tree.
WheelNeeds needs_of(const ListedWheel& wheel, const std::optional<Stack>& stack);
/// All but `requires_python`.
WheelNeeds needs_of(const WheelName& name, const WheelReport& report);

/// The first "cu130/torch2.11" in the text, which is cut down to what follows it.
std::optional<Stack> take_stack(std::string_view& text);

}  // namespace wheelhouse
