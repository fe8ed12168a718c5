#include "os/quoting.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "os/text.hpp"

namespace wheelhouse {
namespace {

// A backslash would not do for the others: GitHub finds mentions and emoji in the rendered text.
bool is_plain_in_markdown(std::string_view word) {
  word.remove_suffix(word.ends_with(':') ? 1 : 0);
  for (size_t at = word.find('_'); at != std::string_view::npos; at = word.find('_', at + 1)) {
    if (at == 0 || at + 1 == word.size() || !is_alphanumeric(word[at - 1]) ||
        !is_alphanumeric(word[at + 1])) {
      return false;
    }
  }
  return is_made_of(word, "'()+,-./;=>_") && !contains(to_lower(word), "www.");
}

}  // namespace

std::string shell_word(std::string_view text) {
  return !text.empty() && is_made_of(text, "%+,-./:=@_")
             ? std::string(text)
             : fmt::format("'{}'", replace_all(text, "'", R"('\'')"));
}

std::string markdown_code(std::string_view text) {
  std::string fence = "`";
  while (contains(text, fence)) {
    fence += '`';
  }
  std::string code = fmt::format("{0}{1}{2}{1}{0}", fence, fence.size() > 1 ? " " : "", text);
  std::ranges::replace_if(code, [](unsigned char c) { return c < ' '; }, ' ');
  return text.empty() ? "" : code;
}

std::string markdown_text(std::string_view text) {
  std::vector<std::string> words = split_words(text);
  for (std::string& word : words) {
    word = is_plain_in_markdown(word) ? word : markdown_code(word);
  }
  return join(words, " ");
}

}  // namespace wheelhouse
