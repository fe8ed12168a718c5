#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>

#include "config/config.hpp"

namespace wheelhouse {

/// The bytes of Python's json.dumps(value): one line of ASCII, with a space after each comma and colon.
std::string python_json(const nlohmann::ordered_json& value);

/// `extra_env` as a JSON object with sorted keys, as a row and the EXTRA_ENV variable hold it.
std::string extra_env_json(const Settings& settings);

}  // namespace wheelhouse
