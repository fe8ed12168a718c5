#include "wheel/requirement.hpp"

#include <algorithm>
#include <optional>

#include "os/error.hpp"
#include "os/text.hpp"
#include "wheel/name.hpp"
#include "wheel/specifier.hpp"

namespace wheelhouse {
namespace {

constexpr int kDeepestMarker = 100;

/// The text that is still to be read. Blanks between its parts are passed over.
class Cursor {
 public:
  explicit Cursor(std::string_view text) : rest_(trim(text)) {}

  std::string_view rest() const { return rest_; }

  bool take(std::string_view symbol) {
    const bool is_next = rest_.starts_with(symbol);
    advance(is_next ? symbol.size() : 0);
    return is_next;
  }
  std::string_view take_until(std::string_view ends) { return advance(rest_.find_first_of(ends)); }
  std::string_view take_any(std::string_view symbols) { return advance(rest_.find_first_not_of(symbols)); }
  std::string_view take_name() { return advance(name_length()); }
  bool take_keyword(std::string_view word) { return rest_.substr(0, name_length()) == word && take(word); }

  std::optional<std::string_view> take_quoted() {
    const bool is_quoted = rest_.starts_with('"') || rest_.starts_with('\'');
    const size_t end = is_quoted ? rest_.find(rest_.front(), 1) : std::string_view::npos;
    return end == std::string_view::npos ? std::nullopt : std::optional(advance(end + 1).substr(1, end - 1));
  }

  void require(bool is_there, std::string_view what) const {
    if (!is_there) {
      throw Error("{} is missing {}", what, rest_.empty() ? "at its end" : fmt::format("before '{}'", rest_));
    }
  }

 private:
  size_t name_length() const {
    return std::ranges::find_if(rest_, [](char c) { return !is_made_of({&c, 1}, "-_."); }) - rest_.begin();
  }

  std::string_view advance(size_t count) {
    const std::string_view taken = rest_.substr(0, count);
    rest_ = trim(rest_.substr(taken.size()));
    return taken;
  }

  std::string_view rest_;
};

/// In this order, `and` is the lesser of two and `or` the greater.
enum class Truth { no, unknown, yes };

bool is_marker_variable(std::string_view name) {
  return is_one_of(name, {"python_version", "python_full_version", "os_name", "os.name", "sys_platform",
                          "sys.platform", "platform_release", "platform_system", "platform_version",
                          "platform.version", "platform_machine", "platform.machine",
                          "platform_python_implementation", "platform.python_implementation",
                          "python_implementation", "implementation_name", "implementation_version", "extra"});
}

Truth compare(std::string_view left, std::string_view comparison, std::string_view right) {
  const auto truth = [](bool holds) { return holds ? Truth::yes : Truth::no; };
  if (comparison.ends_with("in")) {
    return truth(contains(right, left) == (comparison == "in"));
  }
  const std::string specifier = fmt::format("{}{}", comparison, right);
  if (const auto version = Version::parse(left); version && !fault_in_specifiers(specifier)) {
    return comparison == "===" ? truth(left == right) : truth(satisfies(*version, specifier));
  }
  return is_one_of(comparison, {"==", "!="}) ? truth((left == right) == (comparison == "=="))
                                             : Truth::unknown;
}

class MarkerReader {
 public:
  MarkerReader(std::string_view marker, const MarkerValues& known) : cursor_(marker), known_(known) {}

  Truth read() {
    const Truth truth = read_alternatives(0);
    cursor_.require(cursor_.rest().empty(), "`and` or `or`");
    return truth;
  }

 private:
  Truth read_alternatives(int depth) {
    Truth any = Truth::no;
    do {
      Truth all = Truth::yes;
      do {
        all = std::min(all, read_condition(depth));
      } while (cursor_.take_keyword("and"));
      any = std::max(any, all);
    } while (cursor_.take_keyword("or"));
    return any;
  }

  Truth read_condition(int depth) {
    if (depth < kDeepestMarker && cursor_.take("(")) {
      const Truth truth = read_alternatives(depth + 1);
      cursor_.require(cursor_.take(")"), "')'");
      return truth;
    }
    const auto left = read_value();
    const std::string_view comparison = read_comparison();
    const auto right = read_value();
    return left && right ? compare(*left, comparison, *right) : Truth::unknown;
  }

  std::string_view read_comparison() {
    const bool is_negated = cursor_.take_keyword("not");
    if (cursor_.take_keyword("in")) {
      return is_negated ? "not in" : "in";
    }
    const std::string_view symbols = cursor_.take_any("<>=!~");
    cursor_.require(!is_negated && is_one_of(symbols, {"<", "<=", "==", "===", "!=", "~=", ">=", ">"}),
                    "a comparison such as ==");
    return symbols;
  }

  /// Nothing for a variable whose value is not known.
  std::optional<std::string_view> read_value() {
    if (const auto text = cursor_.take_quoted()) {
      return text;
    }
    const Cursor before = cursor_;
    const std::string_view variable = cursor_.take_name();
    before.require(is_marker_variable(variable), "a marker's variable or a quoted value");
    // Older spellings have a dot.
    const auto value = known_.find(replace_all(variable, ".", "_"));
    return value == known_.end() ? std::nullopt : std::optional<std::string_view>(value->second);
  }

  Cursor cursor_;
  const MarkerValues& known_;
};

std::string_view take_valid_name(Cursor& cursor, std::string_view what) {
  const Cursor before = cursor;
  const std::string_view name = cursor.take_name();
  // pip lets an underscore end it.
  before.require(is_valid_package_name(name) || (name.ends_with('_') && is_alphanumeric(name.front())), what);
  return name;
}

}  // namespace

Requirement Requirement::parse(std::string_view text) {
  Cursor cursor(text);
  Requirement requirement{.name = normalize_package_name(take_valid_name(cursor, "a package's name"))};
  if (cursor.take("[") && !cursor.take("]")) {
    do {
      take_valid_name(cursor, "the name of an extra");
    } while (cursor.take(","));
    cursor.require(cursor.take("]"), "']'");
  }
  if (cursor.take("@")) {
    requirement.url = cursor.take_until(" \t");
    cursor.require(!requirement.url.empty(), "a URL");
  } else {
    const bool is_enclosed = cursor.take("(");
    requirement.specifiers = trim(cursor.take_until(";)"));
    if (const auto fault = fault_in_specifiers(requirement.specifiers)) {
      throw Error("{}", *fault);
    }
    cursor.require(!is_enclosed || cursor.take(")"), "')'");
  }
  if (!cursor.rest().empty()) {
    cursor.require(cursor.take(";"), "';'");
    requirement.marker = cursor.rest();
    MarkerReader(requirement.marker, {}).read();
  }
  return requirement;
}

bool Requirement::certainly_applies(const MarkerValues& known) const {
  return marker.empty() || MarkerReader(marker, known).read() == Truth::yes;
}

}  // namespace wheelhouse
