#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace wheelhouse {

enum class Shape { text, boolean, number, texts, map, maps, anything };

constexpr std::string_view kRequired = "required";

struct Key {
  std::string_view name;
  Shape shape;
  /// Completes "<name> is ...".
  std::string_view meaning;
  /// For editors: a definition in json_schema.cpp, or one of the maps below. By default its shape decides.
  std::string_view kind;
  /// For the manual: what holds without the key, unless that is nothing. Or kRequired.
  std::string_view by_default;

  bool is_required() const { return by_default == kRequired; }
};

using Keys = std::vector<Key>;

// Every key that versions.yaml knows, by the map that it stands in.
const Keys& top_level_keys();
const Keys& index_keys();
const Keys& default_world_keys();
const Keys& github_keys();
const Keys& program_keys();
const Keys& slurm_keys();
const Keys& target_keys();
/// Those of a component that `arch_overrides` can change.
const Keys& setting_keys();
/// All of a component's, the settings included.
const Keys& component_keys();

/// The JSON Schema of versions.yaml, for editors. It accepts every valid file, and refuses what is wrong
/// with a key or a value by itself.
std::string json_schema();

}  // namespace wheelhouse
