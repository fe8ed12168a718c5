#include "wheel/version.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <initializer_list>
#include <tuple>

#include "os/text.hpp"

namespace wheelhouse {
namespace {

class Scanner {
 public:
  explicit Scanner(std::string_view text) : rest_(text) {}

  std::string_view rest() const { return rest_; }

  bool take(std::string_view word) {
    const bool found = rest_.starts_with(word);
    rest_.remove_prefix(found ? word.size() : 0);
    return found;
  }

  std::optional<uint64_t> take_number() {
    const size_t digits = std::min(rest_.find_first_not_of("0123456789"), rest_.size());
    const auto number = parse_unsigned(rest_.substr(0, digits));
    rest_.remove_prefix(number ? digits : 0);
    return number;
  }

  /// Takes both, or neither.
  std::optional<uint64_t> take_number_after(std::string_view prefix) {
    Scanner ahead = *this;
    const auto number = ahead.take(prefix) ? ahead.take_number() : std::nullopt;
    if (number) {
      *this = ahead;
    }
    return number;
  }

  /// Takes a part such as "-rc.1", in which the separators and the number are optional.
  std::optional<uint64_t> take_labelled(std::initializer_list<std::string_view> spellings) {
    Scanner ahead = *this;
    ahead.take_separator();
    if (std::ranges::none_of(spellings, [&](std::string_view label) { return ahead.take(label); })) {
      return std::nullopt;
    }
    *this = ahead;
    take_separator();
    return take_number().value_or(0);
  }

 private:
  bool take_separator() { return take(".") || take("-") || take("_"); }

  std::string_view rest_;
};

std::optional<std::pair<std::string, uint64_t>> take_pre_release(Scanner& scanner) {
  if (const auto number = scanner.take_labelled({"alpha", "a"})) {
    return {{"a", *number}};
  }
  if (const auto number = scanner.take_labelled({"beta", "b"})) {
    return {{"b", *number}};
  }
  if (const auto number = scanner.take_labelled({"preview", "pre", "rc", "c"})) {
    return {{"rc", *number}};
  }
  return std::nullopt;
}

bool is_number(const std::string& segment) { return std::ranges::all_of(segment, is_digit); }

std::optional<std::vector<std::string>> parse_local(std::string_view label) {
  std::vector<std::string> segments = split(replace_all(replace_all(label, "-", "."), "_", "."), '.');
  for (std::string& segment : segments) {
    if (segment.empty() || !std::ranges::all_of(segment, is_alphanumeric)) {
      return std::nullopt;
    }
    if (is_number(segment)) {
      segment.erase(0, std::min(segment.find_first_not_of('0'), segment.size() - 1));
    }
  }
  return segments;
}

/// A number outranks text. Numbers may be too long for any integer, so they go by length first.
std::strong_ordering compare_local_segments(const std::string& a, const std::string& b) {
  const size_t a_digits = is_number(a) ? a.size() : 0;
  const size_t b_digits = is_number(b) ? b.size() : 0;
  return std::tie(a_digits, a) <=> std::tie(b_digits, b);
}

}  // namespace

std::optional<Version> Version::parse(std::string_view text) {
  const std::string lower = to_lower(trim(text));
  Scanner scanner(lower);
  scanner.take("v");
  Version version;
  auto number = scanner.take_number();
  if (number && scanner.take("!")) {
    version.epoch_ = *number;
    number = scanner.take_number();
  }
  for (; number; number = scanner.take_number_after(".")) {
    version.release_.push_back(*number);
  }
  version.pre_ = take_pre_release(scanner);
  version.post_ = scanner.take_number_after("-");
  if (!version.post_) {
    version.post_ = scanner.take_labelled({"post", "rev", "r"});
  }
  version.dev_ = scanner.take_labelled({"dev"});
  if (version.release_.empty()) {
    return std::nullopt;
  }
  if (scanner.rest().empty()) {
    return version;
  }
  auto local = scanner.take("+") ? parse_local(scanner.rest()) : std::nullopt;
  if (!local) {
    return std::nullopt;
  }
  version.local_ = std::move(*local);
  return version;
}

std::string Version::text() const {
  std::string text = epoch_ == 0 ? "" : fmt::format("{}!", epoch_);
  text += fmt::format("{}", fmt::join(release_, "."));
  if (pre_) {
    text += fmt::format("{}{}", pre_->first, pre_->second);
  }
  if (post_) {
    text += fmt::format(".post{}", *post_);
  }
  if (dev_) {
    text += fmt::format(".dev{}", *dev_);
  }
  return local_.empty() ? text : text + "+" + join(local_, ".");
}

bool Version::is_pre_release_of(const Version& base) const {
  Version earliest = base;
  earliest.dev_ = 0;
  return !base.pre_ && !base.dev_ && earliest <= *this && *this < base;
}

bool Version::is_post_release_of(const Version& base) const {
  Version before = *this;
  before.post_ = before.dev_ = std::nullopt;
  before.local_.clear();
  return post_ && before == base;
}

std::weak_ordering Version::operator<=>(const Version& other) const {
  if (epoch_ != other.epoch_) {
    return epoch_ <=> other.epoch_;
  }
  for (size_t i = 0; i < std::max(release_.size(), other.release_.size()); ++i) {
    const uint64_t mine = i < release_.size() ? release_[i] : 0;
    const uint64_t theirs = i < other.release_.size() ? other.release_[i] : 0;
    if (mine != theirs) {
      return mine <=> theirs;
    }
  }
  // 1.0.dev1 < 1.0a1.dev1 < 1.0a1 < 1.0 < 1.0.post1.dev1 < 1.0.post1
  const auto stage = [](const Version& v) {
    const bool only_dev = v.dev_ && !v.pre_ && !v.post_;
    return std::tuple(!only_dev, !v.pre_, v.pre_, v.post_, !v.dev_, v.dev_);
  };
  if (const auto order = stage(*this) <=> stage(other); std::is_neq(order)) {
    return order;
  }
  return std::lexicographical_compare_three_way(local_.begin(), local_.end(), other.local_.begin(),
                                                other.local_.end(), compare_local_segments);
}

}  // namespace wheelhouse
