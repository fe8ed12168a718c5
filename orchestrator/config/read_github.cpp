#include "config/readers.hpp"

#include "config/dialect.hpp"
#include "config/values.hpp"
#include "os/text.hpp"

namespace wheelhouse {
namespace {

std::string without_expression(const std::string& text) {
  if (contains(text, "${{")) {
    throw Error("GitHub would evaluate the expression in this; write the value itself");
  }
  return text;
}

std::string git_ref(const std::string& text) {
  if (values::line(text).find_first_of(" \\?*[~^:") != std::string::npos || text.starts_with('-')) {
    throw Error("git allows no branch or tag named '{}'; write one name", text);
  }
  return without_expression(text);
}

std::string secret_name(const std::string& text) {
  if (!is_made_of(values::line(text), "_") || is_digit(text.front()) ||
      to_lower(text).starts_with("github_")) {
    throw Error(
        "write the secret's name, not its value: letters, digits and _, and not starting with GITHUB_");
  }
  return text;
}

std::string bucket(const std::string& text) {
  const auto [scheme, place] = split_once(text, "://");
  if (scheme != "s3" || place.empty() || !is_alphanumeric(place.front()) || !is_made_of(place, "._-/")) {
    throw Error("write s3://BUCKET/PREFIX, with only letters, digits and . _ - /");
  }
  return text;
}

void read_hashes(const Fields& program, GitHubSettings& settings) {
  const YamlNode* hashes = program.find("sha256");
  if (hashes == nullptr) {
    return;
  }
  for (const YamlNode& hash : hashes->children) {
    program.with_text(&hash, [&](const std::string& text) {
      const std::string arch = values::arch(hash.key).text();
      const std::string digits = to_lower(text);
      if (digits.empty()) {
        return;
      }
      if (digits.size() != 64 || digits.find_first_not_of("0123456789abcdef") != std::string::npos) {
        throw Error("a sha256 has 64 hexadecimal digits; `wheelhouse workflows --pin TAG` writes them");
      }
      if (!settings.program_url.starts_with("http") || program.find("ref") == nullptr) {
        throw Error("a hash pins a release, so `url` must be an https address, and `ref` the release's tag");
      }
      settings.program_sha256[arch] = digits;
    });
  }
}

}  // namespace

GitHubSettings read_github_settings(const Fields& top) {
  GitHubSettings settings{.proxy_secret = dialect().proxy_secret};
  const YamlNode* node = top.find("github");
  if (node == nullptr) {
    return settings;
  }
  const Fields github(*node, github_keys(), "github", top.problems());
  github.read("branch", settings.branch, git_ref);
  github.read("proxy_secret", settings.proxy_secret, secret_name);
  github.read("runner_setup", settings.runner_setup,
              [](const std::string& text) { return without_expression(values::inner_path(text)); });
  github.read("store", settings.store, bucket);
  github.read("site", settings.site, bucket);
  if (settings.store.empty() != settings.site.empty()) {
    github.require(settings.store.empty() ? "store" : "site");
  }
  if (const YamlNode* place = github.find("program")) {
    const Fields program(*place, program_keys(), "github.program", top.problems());
    program.read("url", settings.program_url,
                 [](const std::string& text) { return without_expression(values::remote(text)); });
    program.read("ref", settings.program_ref, git_ref);
    read_hashes(program, settings);
  }
  return settings;
}

}  // namespace wheelhouse
