#pragma once

#include <optional>
#include <string_view>

#include "config/yaml.hpp"

namespace wheelhouse {

/// Offsets into the text of a `[...]` or `{...}`.
struct FlowLayout {
  size_t open = 0;
  size_t close = 0;
  /// Nothing if it is empty.
  std::optional<size_t> last_item;
  /// Just after the last item, or after its comma if it has one.
  size_t content_end = 0;
  bool has_final_comma = false;
};

/// Offsets into the text of an indented list or map.
struct BlockLayout {
  size_t indent = 0;
  /// Where the dash or the key of the last item is.
  size_t last_item = 0;
  /// The end of the last item's last line. Comments that are indented under the item count as its own.
  size_t end = 0;
  /// Whether an empty line stands before the last item. Nothing if there is only one.
  std::optional<bool> is_spaced;
};

/// Finds where things end in a valid document; yaml-cpp tells only where they start. It may be wrong about
/// rare forms of YAML, so what is made from its answers has to be checked.
class YamlLayout {
 public:
  explicit YamlLayout(std::string_view text) : text_(text) {}

  /// 0 beyond the end.
  char at(size_t offset) const { return offset < text_.size() ? text_[offset] : '\0'; }
  size_t offset_of(Position position) const;
  size_t line_end(size_t offset) const;
  size_t column_of(size_t offset) const;
  bool starts_line(size_t offset) const { return column_of(offset) == indent_of_line(offset); }

  /// The first offset from here that is neither blank nor in a comment.
  size_t skip_blanks(size_t offset) const;
  /// The same, and past any anchor and tag.
  size_t skip_properties(size_t offset) const;
  /// Where the node's own text starts. For an alias, that is at its anchor.
  size_t start_of(const YamlNode& node) const { return skip_properties(offset_of(node.position)); }
  /// Just after the colon of the key of a map's value.
  size_t after_key(const YamlNode& value) const;
  /// The end of a quoted scalar, or of one word.
  size_t token_end(size_t start) const;
  bool is_flow(size_t start) const { return at(start) == '[' || at(start) == '{'; }

  FlowLayout flow_at(size_t open) const;
  BlockLayout block_at(size_t start) const;

 private:
  size_t indent_of_line(size_t offset) const;
  bool is_blank(size_t offset) const;
  bool is_dash(size_t offset) const { return at(offset) == '-' && is_blank(offset + 1); }

  std::string_view text_;
};

}  // namespace wheelhouse
