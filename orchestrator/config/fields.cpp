#include "config/fields.hpp"

#include <algorithm>

#include "os/text.hpp"

namespace wheelhouse {
namespace {

using Kind = YamlNode::Kind;

const Key* find_key(const Keys& keys, std::string_view name) { return find_by(keys, name, &Key::name); }

/// What the value should have been; empty if it is that.
std::string_view unmet_shape(const YamlNode& value, Shape shape) {
  const auto unless = [](bool fits, std::string_view wanted) { return fits ? "" : wanted; };
  const bool is_scalar = value.kind == Kind::scalar;
  const bool is_list = value.kind == Kind::list;
  const auto holds_scalar = [](const YamlNode& item) { return item.kind == Kind::scalar; };
  switch (shape) {
    case Shape::text:
      return unless(is_scalar, "one value");
    case Shape::boolean:
      return unless(is_scalar, "true or false");
    case Shape::number:
      return unless(is_scalar, "a number");
    case Shape::texts:
      return unless(is_scalar || (is_list && std::ranges::all_of(value.children, holds_scalar)),
                    "one value or a list of values");
    case Shape::map:
      return unless(value.kind == Kind::map || (is_list && value.children.empty()),
                    "a map of `key: value` lines");
    case Shape::maps:
      return unless(is_list, "a list, with '- ' before each entry");
    case Shape::anything:
      break;
  }
  return "";
}

/// Where a key that is right but misplaced belongs; empty for one that belongs nowhere.
std::string_view home_of(std::string_view key) {
  if (find_key(component_keys(), key) != nullptr) {
    return "directly under a component's name";
  }
  if (find_key(target_keys(), key) != nullptr) {
    return "in an entry of build_matrix";
  }
  return find_key(top_level_keys(), key) != nullptr ? "at the top level" : "";
}

}  // namespace

Fields::Fields(const YamlNode& map, const Keys& keys, std::string owner, Problems& problems)
    : keys_(&keys),
      owner_(std::move(owner)),
      position_(map.key.empty() ? map.position : map.key_position),
      problems_(&problems) {
  if (map.kind != Kind::map && map.kind != Kind::null) {
    problems.add(map.position, "{} must be a map of `key: value` lines, with a space after each colon",
                 owner_);
    std::ranges::for_each(keys, [&](const Key& key) { faulty_.emplace(key.name); });
    return;
  }
  for (const YamlNode& value : map.children) {
    accept(value);
  }
  for (const Key& key : keys) {
    if (key.is_required()) {
      require(key.name);
    }
  }
}

void Fields::accept(const YamlNode& value) {
  const Key* key = find_key(*keys_, value.key);
  if (key == nullptr) {
    refuse_unknown(value);
  } else if (value.kind == Kind::null) {
    values_[key->name] = nullptr;
  } else if (const std::string_view wanted = unmet_shape(value, key->shape); wanted.empty()) {
    values_[key->name] = &value;
  } else {
    problems_->add(value.position, "'{}' must be {}; it is {}", key->name, wanted, key->meaning);
    faulty_.emplace(key->name);
  }
}

void Fields::refuse_unknown(const YamlNode& value) {
  const bool at_top_level = keys_ == &top_level_keys();
  if (at_top_level && value.key.starts_with("x-")) {
    return;
  }
  const std::vector<std::string> names =
      collect(*keys_, [](const Key& key) { return std::string(key.name); });
  auto meant = closest_match(value.key, names);
  const std::string_view home = home_of(value.key);
  if (!meant && keys_ == &component_keys()) {
    meant = closest_match(value.key + "_versions", names);
    meant = value.key == "arch" ? "arches" : meant;
  }
  if (meant) {
    problems_->add(value.key_position, "unknown key '{}' in {}; did you mean '{}'?", value.key, owner_,
                   *meant);
    faulty_.insert(*meant);
  } else if (!home.empty()) {
    problems_->add(value.key_position, "'{}' cannot be set in {}; it belongs {}", value.key, owner_, home);
  } else {
    problems_->add(value.key_position, "unknown key '{}' in {}; {}{}", value.key, owner_,
                   advice_for(value.key, names), at_top_level ? ", or start a key of your own with x-" : "");
  }
}

Fields Fields::overridden_by(const Fields& overrides) const {
  Fields merged = *this;
  for (const auto& [key, value] : overrides.values_) {
    merged.values_[key] = value;
  }
  merged.faulty_.insert(overrides.faulty_.begin(), overrides.faulty_.end());
  return merged;
}

const YamlNode* Fields::find(std::string_view key) const {
  const auto found = values_.find(key);
  return found == values_.end() ? nullptr : found->second;
}

std::vector<const YamlNode*> Fields::items(std::string_view key) const {
  const YamlNode* value = find(key);
  if (value == nullptr) {
    return {};
  }
  return value->kind == Kind::scalar ? std::vector{value}
                                     : collect(value->children, [](const YamlNode& item) { return &item; });
}

void Fields::require(std::string_view key, std::string_view alternative) const {
  if (!was_attempted(key)) {
    problems_->add(position_, "{} has no '{}'; add it: {}{}", owner_, key, find_key(*keys_, key)->meaning,
                   alternative);
  }
}

void Fields::with_text(const YamlNode* scalar, const std::function<void(const std::string&)>& use) const {
  if (scalar == nullptr) {
    return;
  }
  try {
    use(std::string(trim(scalar->text)));
  } catch (const Error& error) {
    problems_->add(scalar->position, "{}{}{}", scalar->key, scalar->key.empty() ? "" : ": ", error.what());
  }
}

void Fields::read_list(std::string_view key, std::vector<std::string>& values,
                       std::string (*parse)(const std::string&)) const {
  for (const YamlNode* item : items(key)) {
    with_text(item, [&](const std::string& text) { values.push_back(parse(text)); });
  }
}

}  // namespace wheelhouse
