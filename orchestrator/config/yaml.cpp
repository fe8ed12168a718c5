#include "config/yaml.hpp"

#include <utf8cpp/utf8.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include <algorithm>
#include <map>
#include <sstream>

#include "config/encoding.hpp"
#include "config/text_faults.hpp"
#include "os/files.hpp"
#include "os/text.hpp"

namespace wheelhouse {
namespace {

using Kind = YamlNode::Kind;

constexpr size_t kDeepestNesting = 32;
constexpr size_t kLargestTree = size_t{32} << 20;

Position position_of(const YAML::Mark& mark) {
  return {static_cast<size_t>(std::max(mark.line, 0)), static_cast<size_t>(std::max(mark.column, 0))};
}

/// One of our own limits, as opposed to a syntax error.
struct Refusal : YAML::Exception {
  using YAML::Exception::Exception;
};

/// Builds the tree from the parser's events, because yaml-cpp's own tree forgets duplicate keys and has no
/// limit on aliases.
class TreeBuilder : public YAML::EventHandler {
 public:
  TreeBuilder(std::string_view text, Problems& problems) : text_(text), problems_(problems) {}

  /// They explain any other problem, so they are reported alone.
  Problems lookalikes;

  YamlNode take_root() { return std::move(root_); }

  void OnDocumentStart(const YAML::Mark& mark) override { mark_ = mark; }
  void OnDocumentEnd() override {}

  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    finish(start(Kind::null, mark, ""), anchor);
  }

  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    mark_ = mark;
    const auto found = anchored_.find(anchor);
    if (found == anchored_.end()) {
      throw Refusal(mark, "this alias is inside the value that it stands for");
    }
    account_for(found->second, open_.size());
    finish(found->second, YAML::NullAnchor);
  }

  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& value) override {
    YamlNode node = start(Kind::scalar, mark, tag);
    node.text = value;
    node.plain = tag == "?";
    if (node.plain) {
      find_lookalikes(value, node.position, lookalikes);
      if (trim(text_.substr(mark.pos - mark.column, mark.column)).empty()) {
        find_bad_start(value, node.position, lookalikes);
      }
    }
    if (!utf8::is_valid(value) || value.find('\0') != std::string::npos) {
      problems_.add(node.position, "this is not UTF-8 text; save the file as UTF-8");
    }
    finish(std::move(node), anchor);
  }

  void OnSequenceStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    open_.emplace_back(start(Kind::list, mark, tag), anchor);
  }

  void OnMapStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    open_.emplace_back(start(Kind::map, mark, tag), anchor);
  }

  void OnSequenceEnd() override { close(); }
  void OnMapEnd() override { close(); }

 private:
  YamlNode start(Kind kind, const YAML::Mark& mark, const std::string& tag) {
    mark_ = mark;
    YamlNode node{.kind = kind, .position = position_of(mark)};
    account_for(node, open_.size());
    if (tag.size() > 1 && !tag.starts_with("tag:yaml.org,2002:")) {
      problems_.add(node.position, "the YAML tag {} means nothing here; put the value in quotes", tag);
    }
    return node;
  }

  /// Called before anything is added or copied, so that a few lines of aliases cannot fill the memory.
  void account_for(const YamlNode& node, size_t depth) {
    tree_size_ += sizeof node + node.text.size() + node.key.size();
    if (depth > kDeepestNesting) {
      throw Refusal(mark_, fmt::format("this is nested more than {} levels deep", kDeepestNesting));
    }
    if (tree_size_ > kLargestTree) {
      throw Refusal(mark_, fmt::format("with its aliases expanded, the file takes more than {} MiB by here",
                                       kLargestTree >> 20));
    }
    for (const YamlNode& child : node.children) {
      account_for(child, depth + 1);
    }
  }

  void close() {
    auto [node, anchor] = std::move(open_.back());
    open_.pop_back();
    if (node.kind == Kind::map) {
      node.children = with_merges(pair_up(std::move(node.children)));
    }
    finish(std::move(node), anchor);
  }

  void finish(YamlNode node, YAML::anchor_t anchor) {
    if (anchor != YAML::NullAnchor) {
      account_for(node, 0);
      anchored_[anchor] = node;
    }
    if (!open_.empty()) {
      open_.back().first.children.push_back(std::move(node));
    } else if (root_.kind == Kind::null) {
      root_ = std::move(node);
    } else if (node.kind != Kind::null) {
      problems_.add(node.position,
                    "a second YAML document starts here; remove the --- or fix the indentation");
    }
  }

  std::vector<YamlNode> pair_up(std::vector<YamlNode> keys_and_values) {
    std::vector<YamlNode> values;
    std::map<std::string, Position> seen;
    for (size_t i = 0; i + 1 < keys_and_values.size(); i += 2) {
      const YamlNode& key = keys_and_values[i];
      YamlNode& value = keys_and_values[i + 1];
      if (key.kind != Kind::scalar) {
        problems_.add(key.position, "a key must be a name; put it in quotes if it is one");
      } else if (const auto [first, is_new] = seen.emplace(key.text, key.position); !is_new) {
        problems_.add(key.position, "duplicate key '{}', first set on line {}; keep one", key.text,
                      first->second.line + 1);
      } else {
        value.key = key.text;
        value.key_position = key.position;
        // The parser places a missing value at whatever follows it.
        value.position = value.kind == Kind::null ? key.position : value.position;
        values.push_back(std::move(value));
      }
    }
    return values;
  }

  /// A map's own keys beat merged ones, and an earlier merged map beats a later one.
  std::vector<YamlNode> with_merges(std::vector<YamlNode> own) {
    const auto merge_key = std::ranges::find(own, "<<", &YamlNode::key);
    if (merge_key == own.end()) {
      return own;
    }
    const YamlNode merge = std::move(*merge_key);
    own.erase(merge_key);
    std::set<std::string> taken;
    std::ranges::transform(own, std::inserter(taken, taken.end()), &YamlNode::key);
    std::vector<YamlNode> values;
    for (const YamlNode& source : merge.kind == Kind::list ? merge.children : std::vector{merge}) {
      if (source.kind != Kind::map) {
        problems_.add(merge.key_position, "<< takes an alias of a map, or a list of them: <<: *defaults");
        continue;
      }
      std::ranges::copy_if(source.children, std::back_inserter(values),
                           [&](const YamlNode& value) { return taken.insert(value.key).second; });
    }
    std::ranges::move(own, std::back_inserter(values));
    return values;
  }

  std::string_view text_;
  Problems& problems_;
  YAML::Mark mark_;
  std::vector<std::pair<YamlNode, YAML::anchor_t>> open_;
  std::map<YAML::anchor_t, YamlNode> anchored_;
  size_t tree_size_ = 0;
  YamlNode root_;
};

std::string_view advice_on(const std::string& syntax_error) {
  if (syntax_error.starts_with(YAML::ErrorMsg::UNKNOWN_ANCHOR)) {
    return "an anchor (&name) must come before its alias (*name)";
  }
  if (contains(syntax_error, "flow")) {
    return "look for a [ or { that is not closed, here or above";
  }
  if (contains(syntax_error, "escape") || contains(syntax_error, "hex")) {
    return "write a backslash as \\\\, or use single quotes";
  }
  return "check the indentation here and on the line above, and quote any value that holds ': '";
}

void report_syntax_error(const YAML::Exception& error, std::string_view text, Problems& problems) {
  Position position = position_of(error.mark);
  Problems causes;
  explain_syntax_error(text, position.line, causes);
  if (!causes.empty()) {
    problems = std::move(causes);
    return;
  }
  const std::string_view body = text.substr(0, text.find_last_not_of(" \t\n"));
  position = std::min(position, {static_cast<size_t>(std::ranges::count(body, '\n')), body.size()});
  problems.add(position, "this is not valid YAML ({}); {}", error.msg, advice_on(error.msg));
}

std::optional<YamlNode> build_tree(const std::string& text, Problems& problems) {
  // Without the comment, yaml-cpp takes a quote that is never closed to end with the file.
  std::istringstream stream(text + (text.ends_with('\n') ? "#" : "\n#"));
  TreeBuilder builder(text, problems);
  try {
    YAML::Parser parser(stream);
    // At a stray comma yaml-cpp finds empty documents without end.
    for (int documents = 1; parser.HandleNextDocument(builder); ++documents) {
      if (documents > 8) {
        problems.add({}, "this is not one YAML document; look for a stray comma or ---");
        return std::nullopt;
      }
    }
    if (builder.lookalikes.empty()) {
      return builder.take_root();
    }
  } catch (const Refusal& refusal) {
    problems.add(position_of(refusal.mark), "{}", refusal.msg);
  } catch (const YAML::Exception& error) {
    // Only now, since such a line may be part of a block of text.
    if (const std::string tidied = without_idle_tabs(text); tidied != text) {
      return build_tree(tidied, problems);
    }
    report_syntax_error(error, text, problems);
  }
  problems = builder.lookalikes.empty() ? problems : builder.lookalikes;
  return std::nullopt;
}

}  // namespace

const YamlNode* YamlNode::find(std::string_view name) const {
  return kind == Kind::map ? find_by(children, name, &YamlNode::key) : nullptr;
}

Position YamlNode::position_of_item(std::string_view item) const {
  const auto found = std::ranges::find(children, item, &YamlNode::text);
  return found == children.end() ? position : found->position;
}

YamlDocument parse_yaml(std::string_view bytes, const fs::path& file, Problems& problems) {
  auto text = decode_text(bytes);
  if (!text) {
    throw Error("{} is not a text file, or is damaged UTF-16; save it as UTF-8", display_path(file));
  }
  find_line_faults(*text, problems);
  problems.throw_if_any(file, *text);
  auto root = build_tree(*text, problems);
  if (!root) {
    problems.throw_if_any(file, *text);
  }
  return {std::move(*text), std::move(root).value()};
}

}  // namespace wheelhouse
