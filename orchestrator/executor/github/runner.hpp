#pragma once

#include "matrix/row.hpp"

namespace wheelhouse {

/// An Error unless this machine has the row's CPU, or the row is portable.
void require_runner_arch(const Row& row);

/// Whether this is one of GitHub's own machines, which is thrown away after the job.
bool is_hosted_runner();

/// Deletes SDKs that no wheel needs, and adds swap. What fails is only a warning: the build may still fit.
void make_room_on_hosted_runner();

}  // namespace wheelhouse
