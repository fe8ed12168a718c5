#include "maintain/cuda_switches.hpp"

#include <algorithm>

#include "os/text.hpp"

namespace wheelhouse {
namespace {

using Words = std::initializer_list<std::string_view>;

bool has_part(const std::string& name, Words parts) { return has_any(split(name, '_'), parts); }

bool ends_in(const std::string& name, Words endings) {
  return std::ranges::any_of(endings,
                             [&](auto ending) { return ("_" + name).ends_with("_" + std::string(ending)); });
}

bool turns_off(const std::string& name) { return has_part(name, {"NO", "SKIP", "DISABLE", "WITHOUT"}); }

std::set<std::string> quoted_capitals(std::string_view code) {
  std::set<std::string> names;
  for (const std::string& word : split_words(code, "\"'")) {
    if (std::ranges::all_of(word, [](char c) { return (c >= 'A' && c <= 'Z') || is_digit(c) || c == '_'; })) {
      names.insert(word);
    }
  }
  return names;
}

}  // namespace

CudaSwitches switches_in_setup_script(std::string_view code) {
  CudaSwitches switches;
  for (const std::string& line : split(code, '\n')) {
    // Projects wrap environ and getenv in helpers, as in get_env("...").
    if (!contains(to_lower(line), "env")) {
      continue;
    }
    for (const std::string& name : quoted_capitals(line)) {
      if (turns_off(name)) {
        continue;
      }
      if (ends_in(name, {"FORCE_CUDA", "WITH_CUDA", "USE_CUDA", "BUILD_CUDA", "ENABLE_CUDA", "CUDA_EXT"})) {
        switches.certain.insert(name);
      } else if (ends_in(name, {"CUDA", "GPU", "OPS", "ACCELERATOR", "TARGET_DEVICE"})) {
        switches.likely.insert(name);
      }
    }
  }
  return switches;
}

CudaSwitches switches_in_cmake_code(std::string_view code) {
  CudaSwitches switches;
  for (const std::string& line : split(code, '\n')) {
    const std::vector<std::string> words = split_words(line, " \t\r()");
    if (words.size() < 2 || to_lower(words[0]) != "option" || turns_off(words[1]) ||
        is_one_of(to_lower(words.back()), {"on", "true", "yes", "1"})) {
      continue;
    }
    const std::string& name = words[1];
    if (ends_in(name, {"CUDA"}) && !has_part(name, {"TEST", "TESTS", "STATIC", "SYSTEM", "CLANG"})) {
      switches.certain.insert(name);
    } else if (ends_in(name, {"GPU", "CUDA_SUPPORT", "CUDA_BACKEND"})) {
      switches.likely.insert(name);
    }
  }
  return switches;
}

std::set<std::string> force_build_variables(std::string_view code) {
  std::set<std::string> names = quoted_capitals(code);
  std::erase_if(names, [](const std::string& name) { return !name.ends_with("_FORCE_BUILD"); });
  return names;
}

}  // namespace wheelhouse
