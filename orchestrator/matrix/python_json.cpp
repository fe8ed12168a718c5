#include "matrix/python_json.hpp"

#include <nlohmann/json.hpp>

#include "os/text.hpp"

namespace wheelhouse {

std::string python_json(const nlohmann::ordered_json& value) {
  if (!value.is_structured()) {
    return value.dump(-1, ' ', true);
  }
  std::vector<std::string> parts;
  for (const auto& item : value.items()) {
    parts.push_back((value.is_object() ? python_json(item.key()) + ": " : "") + python_json(item.value()));
  }
  return value.is_object() ? "{" + join(parts, ", ") + "}" : "[" + join(parts, ", ") + "]";
}

std::string extra_env_json(const Settings& settings) {
  std::map<std::string, nlohmann::ordered_json> sorted;
  for (const EnvironmentEntry& entry : settings.extra_env) {
    sorted[entry.name] = nlohmann::ordered_json::parse(entry.json);
  }
  return python_json(sorted);
}

}  // namespace wheelhouse
