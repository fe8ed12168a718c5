#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "config/schema.hpp"
#include "config/yaml.hpp"

namespace wheelhouse {

/// A YAML map, checked against the keys that may stand in it. Unknown keys, missing ones and values of the
/// wrong shape are reported on construction. A null value is the same as none.
class Fields {
 public:
  /// `owner` names the map in messages: "component 'demo'".
  Fields(const YamlNode& map, const Keys& keys, std::string owner, Problems& problems);

  /// A shallow merge, in which a null restores the default.
  Fields overridden_by(const Fields& overrides) const;

  /// Null if there is no value of the right shape.
  const YamlNode* find(std::string_view key) const;
  /// The scalars of a list. One scalar counts as a list of one.
  std::vector<const YamlNode*> items(std::string_view key) const;
  /// Reports the key as missing, unless it has a value or its fault has been reported.
  void require(std::string_view key, std::string_view alternative = "") const;
  bool was_attempted(std::string_view key) const { return find(key) != nullptr || faulty_.contains(key); }

  /// Passes a scalar's text to `use`, and reports the Error that it may throw at the scalar's place.
  void with_text(const YamlNode* scalar, const std::function<void(const std::string&)>& use) const;

  template <typename Value, typename Parse>
  void read(std::string_view key, Value& value, const Parse& parse) const {
    with_text(find(key), [&](const std::string& text) { value = parse(text); });
  }

  void read_list(std::string_view key, std::vector<std::string>& values,
                 std::string (*parse)(const std::string&)) const;

  Problems& problems() const { return *problems_; }

 private:
  void accept(const YamlNode& value);
  void refuse_unknown(const YamlNode& value);

  const Keys* keys_;
  std::string owner_;
  Position position_;
  Problems* problems_;
  std::map<std::string_view, const YamlNode*> values_;
  std::set<std::string, std::less<>> faulty_;
};

}  // namespace wheelhouse
