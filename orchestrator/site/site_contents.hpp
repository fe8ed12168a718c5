#pragma once

#include <string>
#include <vector>

#include "index/listing.hpp"
#include "site/coverage.hpp"
#include "wheel/name.hpp"

namespace wheelhouse {

/// A wheel as one tree lists it.
struct ShownWheel {
  const ListedWheel* listed = nullptr;
  WheelName name;
  /// Empty for a plain folder.
  Stack stack;
};

struct ShownPackage {
  std::string name;
  /// Highest version and build tag first.
  std::vector<ShownWheel> wheels;

  /// What an installer takes there. Null if nothing fits.
  const ShownWheel* best_for(const UserEnvironment& environment) const;
};

/// A listing, arranged for people. It points into the Listing.
struct SiteContents {
  SiteContents(const Listing& listing, const Coverage& coverage);

  /// By name.
  std::vector<ShownPackage> packages;
  /// Each stack with each Python and CPU that a row or a wheel's name mentions.
  std::vector<UserEnvironment> environments;
  Stack default_stack;
};

/// From the site's root. It names the file, as file:// shows a folder as a list.
std::string package_page_path(std::string_view package);

/// "CUDA 13.0, torch 2.11".
std::string title_of(const Stack& stack);

/// Newest CUDA, torch and Python first, and x86_64 before other CPUs.
bool is_shown_before(const UserEnvironment& first, const UserEnvironment& second);

}  // namespace wheelhouse
