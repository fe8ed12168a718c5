#include "maintain/yaml_editor.hpp"

#include <utf8cpp/utf8.h>

#include <algorithm>
#include <optional>
#include <ranges>

#include "config/encoding.hpp"
#include "maintain/yaml_writer.hpp"
#include "net/http_url.hpp"
#include "os/text.hpp"

namespace wheelhouse {
namespace {

using Kind = YamlNode::Kind;

template <typename Node>
Node* node_at(Node& root, const KeyPath& path) {
  Node* node = &root;
  for (const std::string& key : path) {
    node = find_by(node->children, key, &YamlNode::key);
    if (node == nullptr) {
      break;
    }
  }
  return node;
}

KeyPath parent_of(const KeyPath& path) { return {path.begin(), path.end() - 1}; }

/// The path of the first value that differs. Overriding a merged key moves it, so keys may be in any order.
std::optional<std::string> first_difference(const YamlNode& a, const YamlNode& b, const std::string& path) {
  if (a.kind != b.kind || a.text != b.text || a.children.size() != b.children.size()) {
    return path;
  }
  for (size_t index = 0; index < a.children.size(); ++index) {
    const YamlNode& child = a.children[index];
    const YamlNode* other = a.kind == Kind::map ? b.find(child.key) : &b.children[index];
    const std::string inner = a.kind == Kind::map
                                  ? fmt::format("{}{}{}", path, path.empty() ? "" : ".", child.key)
                                  : fmt::format("{}[{}]", path, index);
    if (auto found = other == nullptr ? inner : first_difference(child, *other, inner)) {
      return found;
    }
  }
  return std::nullopt;
}

YamlDocument parse(std::string_view bytes, const fs::path& file) {
  Problems problems;
  YamlDocument document = parse_yaml(bytes, file, problems);
  problems.throw_if_any(file, document.text);
  return document;
}

std::optional<YamlDocument> try_parse(std::string_view bytes, const fs::path& file) {
  try {
    return parse(bytes, file);
  } catch (const Error&) {
    return std::nullopt;
  }
}

/// U+0080 to U+009F, U+2028 and U+2029, which other YAML readers refuse, or take for a line break.
bool has_wide_control(std::string_view text) {
  const auto is_c1 = [](char a, char b) { return a == '\xc2' && static_cast<unsigned char>(b) < 0xa0; };
  return std::ranges::adjacent_find(text, is_c1) != text.end() || contains(text, "\u2028") ||
         contains(text, "\u2029");
}

void require_writable(const YamlNode& node) {
  if (!utf8::is_valid(node.text) || std::ranges::any_of(node.text, is_control) ||
      has_wide_control(node.text)) {
    throw Error("'{}' is not one line of UTF-8 text", percent_encode(node.text));
  }
  std::ranges::for_each(node.children, require_writable);
}

}  // namespace

YamlEditor::YamlEditor(std::string bytes, fs::path file)
    : bytes_(std::move(bytes)), file_(std::move(file)), document_(parse(bytes_, file_)) {}

void YamlEditor::set(const KeyPath& path, const std::string& text) {
  const YamlNode own = yaml_scalar(path.back(), text);
  require_writable(own);
  const YamlNode& value = *node_at(document_.root, path);
  const YamlNode& map = *node_at(document_.root, parent_of(path));
  YamlNode wanted = document_.root;
  node_at(wanted, path)->text = text;
  apply({splices_to_replace(document_, value, text), splices_to_append(document_, map, own)}, wanted, path,
        fmt::format("set {} to {}", join(path, "."), text));
}

void YamlEditor::put(const KeyPath& path, const std::string& text) {
  if (node_at(document_.root, path) == nullptr) {
    append(parent_of(path), yaml_scalar(path.back(), text));
  } else {
    set(path, text);
  }
}

void YamlEditor::append(const KeyPath& path, const YamlNode& item) {
  require_writable(item);
  const YamlNode* collection = node_at(document_.root, path);
  if (collection == nullptr) {
    append(parent_of(path), yaml_map(path.back(), {item}));
    return;
  }
  YamlNode wanted = document_.root;
  YamlNode& grown = *node_at(wanted, path);
  grown.kind = item.key.empty() ? Kind::list : Kind::map;
  grown.children.push_back(item);
  apply({splices_to_append(document_, *collection, item)}, wanted, path,
        fmt::format("add `{}`", YamlWriter().on_one_line(item)));
}

void YamlEditor::apply(const std::vector<Splices>& proposals, const YamlNode& wanted, const KeyPath& path,
                       std::string_view by_hand) {
  std::string obstacle;
  for (const Splices& splices : proposals) {
    std::string bytes = bytes_;
    for (const Splice& splice : std::views::reverse(splices)) {
      bytes = replace_decoded(bytes, splice.begin, splice.end, splice.text);
    }
    std::optional<YamlDocument> document = try_parse(bytes, file_);
    const auto difference = document ? first_difference(wanted, document->root, "") : "";
    if (!difference) {
      bytes_ = std::move(bytes);
      document_ = std::move(*document);
      return;
    }
    if (obstacle.empty() && !difference->empty() && !difference->starts_with(join(path, "."))) {
      obstacle = fmt::format("it would also change {}", *difference);
    }
  }
  Problems refusal;
  refusal.add(node_at(document_.root, path)->position,
              "this cannot be edited safely, as {}. Nothing was changed; {} by hand",
              obstacle.empty() ? "it is written in a rare form of YAML" : obstacle, by_hand);
  throw Error("{}", refusal.describe(file_, document_.text).front());
}

}  // namespace wheelhouse
