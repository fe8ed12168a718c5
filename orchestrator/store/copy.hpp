#pragma once

#include "store/store.hpp"

namespace wheelhouse {

/// Adds to `to` whatever it lacks of the records of `from`, their wheels and their yanks, all under the same
/// names. It first makes sure that the two do not contradict each other. Returns how many files it added.
size_t copy_store(Store& from, Store& to);

}  // namespace wheelhouse
