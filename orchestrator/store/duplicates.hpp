#pragma once

#include <optional>
#include <set>

#include "store/catalog.hpp"
#include "wheel/name.hpp"

namespace wheelhouse {

// Duplicates are wheels that differ at most in their build tag. Installers take the one with the highest.

/// The highest duplicate that the store has or ever recorded, in any release.
std::optional<WheelName> highest_duplicate(const Catalog& catalog, const WheelName& name);

/// A published wheel that was built with the same bytes, unless installers would pass it over in that slot.
const RecordedWheel* find_reusable(const Catalog& catalog, const Slot& slot, const RecordedWheel& wheel);

/// Each mention, in any record, of a wheel that was built with the same bytes, whatever its build tag now.
std::vector<const RecordedWheel*> copies_of_build(const Catalog& catalog, const RecordedWheel& wheel);

/// The tag and name of a stored wheel, and of every retagged copy of the same build.
std::set<std::pair<std::string, std::string>> with_retagged_copies(const Catalog& catalog,
                                                                   const std::string& tag,
                                                                   const std::string& name);

}  // namespace wheelhouse
