#include "source/shared_script.hpp"

#include "os/sha256.hpp"
#include "os/text.hpp"

namespace wheelhouse {
namespace {

/// A shared script as it was released while fingerprints still held the hash of the whole file. Its parts
/// keep that hash, so that no row is rebuilt for the change of rule.
struct ReleasedScript {
  std::string_view name;
  std::string_view sha256;
  /// The first 16 digits of each part's sha256.
  std::string_view parts;
};

constexpr std::array<ReleasedScript, 2> kReleasedScripts{{
    {"common.sh", "06aa43ce1ea7cd4b78593662fbcfa03ceaa8622f277cb06a51f89bbd08a7f306",
     "88fc633667d03007 75f677cfb9a26104 60491e4ac042d6f6 13166edb41c49b6b cb883189d7870079 05798e99798e33dd "
     "1550af04ebcfac1c 09ababa9db941421 025c19184091e2f1"},
    {"project_requirements.sh", "97fe54adfc7c219a0607e82c506d595ea0dc7497f286f49fdbd682d4574c5681",
     "e3b0c44298fc1c14 4bd62929c3f9fed6"},
}};

/// Empty unless the line is `name() {`.
std::string_view function_opened_by(std::string_view line) {
  const auto [name, rest] = split_once(line, "()");
  return trim(rest).starts_with('{') && !name.starts_with(' ') && is_made_of(trim(name), "_") ? trim(name)
                                                                                              : "";
}

/// What follows may be text for a program, in which any line counts.
bool has_here_document(std::string_view part) { return contains(replace_all(part, "<<<", ""), "<<"); }

}  // namespace

SharedScript::SharedScript(std::string_view text) {
  std::string* part = &top_level;
  for (const std::string& line : split(text, '\n')) {
    const bool may_be_text = has_here_document(*part);
    if (const std::string_view code = trim(line); !may_be_text) {
      if (code.empty() || code == "#" || code.starts_with("# ")) {
        continue;
      }
      if (const std::string_view name = function_opened_by(line); !name.empty()) {
        part = &functions[std::string(name)];
      } else if (line.front() != ' ' && line.front() != '\t' && line != "}") {
        part = &top_level;
      }
    }
    part->append(line).push_back('\n');
    if (line.starts_with('}') || (contains(line, "; }") && !function_opened_by(line).empty())) {
      part = &top_level;
    }
  }
}

std::string digest_of_parts(const fs::path& script, const std::vector<std::string>& parts) {
  for (const ReleasedScript& released : kReleasedScripts) {
    if (script.filename() == released.name && std::ranges::all_of(parts, [&](const std::string& part) {
          return contains(released.parts, sha256_of(part).substr(0, 16));
        })) {
      return std::string(released.sha256);
    }
  }
  return sha256_of(join(parts, ""));
}

}  // namespace wheelhouse
