#pragma once

#include "doctor/local_environment.hpp"

namespace wheelhouse {

/// What this machine lacks of them, for an environment that has a Python. PTX is judged with the GPUs.
ProblemList unmet_host_needs(const HostNeeds& needs, const LocalEnvironment& here);

}  // namespace wheelhouse
