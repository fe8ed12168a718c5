#include "maintain/yaml_writer.hpp"

#include <algorithm>

#include "os/text.hpp"

namespace wheelhouse {
namespace {

using Kind = YamlNode::Kind;

bool is_boolean(std::string_view text) { return text == "true" || text == "false"; }

/// 3.10, 0123 and 1e5 do not; 3.12, 1.2.0 and most commits do.
bool survives_as_number(std::string_view text) {
  const auto dots = std::ranges::count(text, '.');
  if (dots == 1 && text.find_first_not_of("0123456789.") == std::string_view::npos) {
    return is_digit(text.back()) && !text.ends_with('0') &&
           (!text.starts_with('0') || text.starts_with("0."));
  }
  return !text.starts_with("0x") && (dots > 1 || text.find_first_of("acdf") != std::string_view::npos);
}

bool may_be_plain(std::string_view text) {
  if (text.empty() || !is_alphanumeric(text.front()) || text.ends_with(':') || !is_made_of(text, "._-+/:@")) {
    return false;
  }
  if (is_digit(text.front())) {
    return survives_as_number(text);
  }
  return !is_one_of(to_lower(text), {"true", "false", "yes", "no", "y", "n", "on", "off", "null"});
}

template <typename Write>
std::string join_children(const YamlNode& node, std::string_view separator, const Write& write) {
  return join(collect(node.children, write), separator);
}

}  // namespace

YamlNode yaml_scalar(std::string key, std::string text) {
  const bool plain = may_be_plain(text);
  return {.kind = Kind::scalar, .text = std::move(text), .plain = plain, .key = std::move(key)};
}

YamlNode yaml_boolean(std::string key, bool value) {
  return {.kind = Kind::scalar, .text = value ? "true" : "false", .plain = true, .key = std::move(key)};
}

YamlNode yaml_list(std::string key, const std::vector<std::string>& items) {
  const auto as_scalar = [](const std::string& item) { return yaml_scalar("", item); };
  return {.kind = Kind::list, .children = collect(items, as_scalar), .key = std::move(key)};
}

YamlNode yaml_map(std::string key, std::vector<YamlNode> values) {
  return {.kind = Kind::map, .children = std::move(values), .key = std::move(key)};
}

std::string YamlWriter::quoted(const std::string& text) const {
  if (quote == '\'' && !is_json) {
    return fmt::format("'{}'", replace_all(text, "'", "''"));
  }
  return fmt::format("\"{}\"", replace_all(replace_all(text, "\\", "\\\\"), "\"", "\\\""));
}

std::string YamlWriter::key_of(const YamlNode& node) const {
  if (node.key.empty()) {
    return "";
  }
  return (is_json || !may_be_plain(node.key) ? quoted(node.key) : node.key) + ": ";
}

std::string YamlWriter::on_one_line(const YamlNode& node) const {
  if (node.kind == Kind::null) {
    return key_of(node) + "null";
  }
  if (node.kind == Kind::scalar) {
    return key_of(node) + (node.plain && (!is_json || is_boolean(node.text)) ? node.text : quoted(node.text));
  }
  const std::string items =
      join_children(node, ", ", [&](const YamlNode& item) { return on_one_line(item); });
  return node.kind == Kind::list
             ? fmt::format("{}[{}]", key_of(node), items)
             : fmt::format("{0}{{{1}{2}{1}}}", key_of(node), pads_braces ? " " : "", items);
}

std::string YamlWriter::as_block(const YamlNode& node, size_t indent) const {
  if (node.kind != Kind::map) {
    return on_one_line(node);
  }
  const size_t inner = node.key.empty() ? indent : indent + indent_step;
  const std::string values =
      join_children(node, new_line(inner), [&](const YamlNode& value) { return as_block(value, inner); });
  return node.key.empty() ? values : fmt::format("{}{}{}", trim(key_of(node)), new_line(inner), values);
}

std::string YamlWriter::as_open_flow(const YamlNode& node, size_t indent) const {
  if (node.kind != Kind::map) {
    return on_one_line(node);
  }
  const size_t inner = indent + indent_step;
  const std::string values = join_children(node, "," + new_line(inner),
                                           [&](const YamlNode& value) { return as_open_flow(value, inner); });
  return fmt::format("{}{{{}{}{}}}", key_of(node), new_line(inner), values, new_line(indent));
}

}  // namespace wheelhouse
